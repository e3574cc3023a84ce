import json
from unittest.mock import patch

from hypothesis import given, settings
from hypothesis import strategies as st

from mcp_desk.client.protocol import long_lines

texts = st.text(st.sampled_from('ab "\\\n/ué語😀'), max_size=60)
values = st.recursive(
    texts | st.integers() | st.none(), lambda inner: st.lists(inner) | st.dictionaries(texts, inner), max_leaves=6
)


@settings(max_examples=400)
@given(values, st.booleans(), st.integers(1, 12))
def test_any_message_is_read_the_same_in_pieces_of_any_size(value, escaped, size):
    with patch.object(long_lines, "PIECE", size):
        assert long_lines.parse(json.dumps(value, ensure_ascii=escaped).encode()) == value
