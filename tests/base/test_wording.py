import pytest

from mcp_desk.base.wording import count, duration, listing, one_line, printable, size


@pytest.mark.parametrize(
    ("seconds", "text"),
    [(0.0012, "1.2 ms"), (0.25, "250 ms"), (0.9999, "1.0 s"), (59.99, "1 min 0 s"), (3725, "1 h 2 min")],
)
def test_durations(seconds, text):
    assert duration(seconds) == text


def test_sizes_counts_and_lists():
    assert [size(n) for n in (0, 999, 1500, 999_999, 5e12)] == ["0 B", "999 B", "1.5 kB", "1.0 MB", "5000 GB"]
    assert [count(1, "tool"), count(1200, "tool"), count(0, "reply", "replies")] == [
        "1 tool",
        "1,200 tools",
        "0 replies",
    ]
    assert [listing("abc"[:n]) for n in range(4)] == ["", "a", "a and b", "a, b and c"]


def test_others_text_cannot_steer_a_terminal():
    assert printable("a\x1b[2J\r\n\tb\r\u202e\ud800ü") == "a\\x1b[2J\n\tb\\r\\u202e\\ud800ü"


def test_one_line_shows_the_start_and_marks_a_cut():
    assert one_line(" a\n b ") == "a b"
    assert one_line("abcdefgh", most=5) == "abcd…"
    assert one_line(" " * 50 + "ab", most=5) == "ab"
    assert one_line("a" + " " * 50 + "b", most=5) == "a…"
