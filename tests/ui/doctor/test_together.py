import json

from mcp_desk.doctor.fixes import entry_fix
from mcp_desk.ui.doctor.together import together

TEXT = '{\n  "mcpServers": {\n    "a": {"command": "x"},\n    "b": {"command": "y"}\n  }\n}\n'


def test_fixes_to_one_file_are_one_change_and_a_second_to_an_entry_waits(desk):
    hosts, place = desk.hosts, desk.hosts.files.place("cursor")
    place.path.parent.mkdir()
    place.path.write_bytes(TEXT.encode())

    def fix(name, command):
        return entry_fix(hosts, place, name, "Mend", "Mended", lambda raw: raw | {"command": command})

    outcome = hosts.apply(together([fix("a", "one"), fix("a", "late"), fix("gone", "z"), fix("b", "two")]))
    assert json.loads(place.path.read_text())["mcpServers"] == {"a": {"command": "one"}, "b": {"command": "two"}}
    assert "Applied 2 fixes" in outcome.message and "“gone” is no longer" in outcome.message
    hosts.apply(hosts.plan.undo(outcome.change.id))
    assert place.path.read_bytes() == TEXT.encode()
