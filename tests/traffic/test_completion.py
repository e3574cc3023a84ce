import pytest

from mcp_desk.traffic.completion import stored_values, suggest
from tests.traffic.recording import call, start, stored


@pytest.mark.parametrize(
    ("typed", "completed"),
    [
        ("word -s", ["word -status:", "word -slower:", "word -server:"]),
        ('"two words" tool:FILE', ['"two words" tool:read_file']),
        ('host:"claude d', ['host:"Claude Desktop"']),
        ("server:", [r'server:"a \"b\" \\"']),
        ("method:too", ["method:tools/call"]),
        ("status:no", ["status:no-reply"]),
        ("tool:read_file", []),
        ('"about to', []),
    ],
)
def test_keys_and_stored_values_are_offered(desk, typed, completed):
    run = start(desk.traffic, 'a "b" \\', "Claude Desktop")
    run.sent(call(1, "read_file"))
    run.close()
    desk.traffic.close()
    at, found = suggest(typed, stored_values(desk.traffic.path))
    assert [typed[:at] + each.text for each in found] == completed
    assert all(stored(desk.traffic, each.text) for each in found if not each.meaning)
