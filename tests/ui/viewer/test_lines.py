from decimal import Decimal

from hypothesis import given
from hypothesis import strategies as st

from mcp_desk.base import exact_json
from mcp_desk.ui.viewer import json_layout, search
from mcp_desk.ui.viewer.lines import STRIDE, Lines
from mcp_desk.ui.viewer.syntax import json_tones


def never():
    pass


@given(st.lists(st.tuples(st.sampled_from(["x", "ab, "]), st.integers(0, 5 * STRIDE)), max_size=4))
def test_pieces_cover_the_text_and_agree_from_every_offset(runs):
    text = "\n".join((unit * length)[:length] for unit, length in runs)
    lines, start, seen = Lines(text), 0, []
    while start is not None:
        end = lines.span(start)[1]
        assert end - start < 3 * STRIDE
        assert {lines.span(at) for at in (start, (start + end) // 2, max(start, end - 1))} == {(start, end)}
        seen.append(text[start:end])
        start = lines.after(end)
    assert "".join(seen) == text.replace("\n", "")


def test_nested_folds_are_left_out_of_distances():
    text = exact_json.dumps({"a": {"b": [1]}, "z": 1}, indent=2)
    lines = Lines(text)
    lines.toggle(text.index('"b"'))
    lines.toggle(text.index('"a"'))
    z = text.index('"z"')
    assert lines.distance(z) == len('{\n  "a": {\n  ')
    assert lines.at_distance(lines.distance(z)) == z


VALUES = st.recursive(
    st.none() | st.integers() | st.just(Decimal("0.10000000000000000001")) | st.text('a\n"😀', max_size=90),
    lambda inner: st.lists(inner, max_size=6) | st.dictionaries(st.text(max_size=3), inner, max_size=6),
)


@given(VALUES)
def test_json_laid_out_in_steps_is_the_same_text(monkeypatch, value):
    monkeypatch.setattr(json_layout, "_STEP", 70)
    monkeypatch.setattr(json_layout, "_BATCH", 2)
    assert json_layout.laid_out(value, never) == exact_json.dumps(value, indent=2)


@given(st.text("aAb.", max_size=40), st.text("ab.", min_size=1, max_size=3))
def test_matches_across_steps_are_each_found_once(monkeypatch, text, words):
    monkeypatch.setattr(search, "_STEP", 4)
    assert len(search.find_all(text, words, never)) == text.lower().count(words)


def test_json_colours():
    def tones(line, continued=False):
        return [(line[start:end], tone) for start, end, tone in json_tones(line, continued)]

    assert tones(r'"a\"": ["1", -2e3]') == [(r'"a\""', "accent"), ('"1"', "ok"), ("-2e3", "warning")]
    assert tones('of a string","k":1', True) == [('of a string"', "ok"), ('"k"', "accent"), ("1", "warning")]
    assert tones('1,"k"', True) == [("1", "warning"), ('"k"', "ok")]
