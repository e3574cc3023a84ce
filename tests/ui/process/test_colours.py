import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcp_desk.ui.process.colours import coloured


@pytest.mark.parametrize(
    ("raw", "text", "spans"),
    [
        ("\x1b[1;31mERROR\x1b[0m no", "ERROR no", [(0, 5, "error")]),
        ("\x1b[38;5;46ma\x1b[38;2;250;0;250mb\x1b[48;5;31;39mc", "abc", [(0, 1, "ok"), (1, 2, "magenta")]),
        ("\x1b]0;title\x07\x1b[2K\x07a\tb\x08", "a\tb", []),
        ("\x1b[32m10%\r100%\r", "100%", [(0, 4, "ok")]),
    ],
)
def test_colours_are_kept_and_other_codes_dropped(raw, text, spans):
    assert coloured(raw) == (text, tuple(spans))


@given(st.lists(st.sampled_from(["\x1b[", "\x1b", "38", "2", "5", "999", ";", ":", "m", "\r", "\n", "é"])).map("".join))
def test_any_codes_give_one_printable_line(raw):
    text, spans = coloured(raw)
    assert text.isprintable() and all(0 <= start < end <= len(text) for start, end, _ in spans)
