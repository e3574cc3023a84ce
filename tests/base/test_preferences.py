import json

import pytest

from mcp_desk.base.errors import FileError, UsageError
from mcp_desk.base.preferences import Preferences, Values, amount, checked


def test_a_change_reaches_another_process_once(desk):
    other, heard = Preferences(desk.dirs.data), []
    other.changed.listen(lambda: heard.append(other.now()))
    desk.preferences.change(theme="Dark", traffic_days="30 days")
    desk.preferences.change(registry=" https://registry.example/mcp/ ")
    other.refresh()
    other.refresh()
    assert heard == [Values("dark", 30, 2**30, "https://registry.example/mcp")]
    assert json.loads(other.path.read_text())["version"] == 1


@pytest.mark.parametrize("typed", ["500 MB", "2 GiB", "1.5 GB", "1 TiB", "123456789 bytes"])
def test_a_size_reads_as_it_was_typed(typed):
    assert amount(checked({"traffic_size": typed.lower()})["traffic_size"]) == typed


@pytest.mark.parametrize(
    ("key", "values"),
    [
        ("theme", ["blue", None]),
        ("traffic_days", [0, -1, 1.5, True, "1,000", "2 weeks", 10**9]),
        ("traffic_size", [500, "1,5 GB", "2 G", "9 TB", "inf"]),
        ("registry", ["registry.example", "ftp://a", "https://", "https://a:x", "https://me:pw@a", "https://a?k=v"]),
        ("colour", ["red"]),
    ],
)
def test_a_wrong_value_changes_nothing(desk, key, values):
    for value in values:
        with pytest.raises(UsageError):
            desk.preferences.change(**{key: value})
    assert not desk.preferences.path.exists()


@pytest.mark.parametrize("text", ["", "{", '{"version": 2}', '{"version": 1, "trafic_days": 90}'])
def test_a_damaged_or_newer_file_is_reported_and_left(desk, text):
    desk.dirs.data.mkdir()
    desk.preferences.path.write_text(text)
    assert "left untouched" in desk.preferences.fault.message and desk.preferences.now() == Values()
    with pytest.raises(FileError):
        desk.preferences.change(theme="dark")
    assert desk.preferences.path.read_text() == text


def test_a_size_is_shown_with_all_its_digits():
    assert amount(123_456_780_000) == "123456.78 MB"
