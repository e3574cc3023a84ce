"""What a fix shows before it is applied, and says afterwards."""

import json

import pytest

from mcp_desk.hosts.changes.plan import where
from tests.doctor.setups import GOOD, KEY, SCRIPT, program, rules, write


def changed(diff):
    return [line[0] + line[1:].strip() for line in diff.splitlines() if line[0] in "+-"]


def without_comma(entries, after, **more):
    text = json.dumps(more | {"mcpServers": entries}, indent=2)
    assert f"{after},\n" in text
    return text.replace(f"{after},\n", f"{after}\n")


def test_a_mended_file_shows_its_changed_line_and_says_what_was_done(desk):
    place = write(desk, "claude-desktop", without_comma({"a": {"type": "stdio"} | GOOD, "b": GOOD}, '"stdio"'))
    for plan in (desk.doctor.examine()[0].fixes[0].plan(""), desk.doctor.fix_all()):
        assert changed(plan.diff) == ['-"type": "stdio"', '+"type": "stdio",']
        assert plan.summary == f"Added the missing comma in {where([place])}."
        assert plan.edits[0].shown_names == []
    desk.hosts.apply(plan)
    assert changed(desk.hosts.plan.undo().diff) == ['-"type": "stdio",', '+"type": "stdio"']


@pytest.mark.parametrize(
    "text",
    [
        without_comma({"s": GOOD | {"env": {"API_KEY": "hunter two", "A": "b"}}}, 'two"'),
        without_comma({"s": GOOD | {"args": [SCRIPT, "--password", "hunter-two", "x"]}}, 'two"'),
        without_comma({"s": GOOD | {"env": {"ODD": KEY, "A": "b"}}}, f'{KEY}"'),
        without_comma({"s": GOOD}, '"x"', odd="hunter:two", last="x"),
        without_comma({"s": GOOD}, '"x"', last="x", odd={"a": 1}).replace('"x"', '"x" // hunter'),
        json.dumps({"odd": "hunter", "mcpServers": {"s": GOOD}}).replace('"odd"', "“odd”"),
    ],
)
def test_the_lines_of_a_broken_file_show_no_secret(desk, text):
    write(desk, "cursor", text)
    diff = desk.hosts.apply(desk.doctor.fix_all()).change.diff + desk.hosts.plan.undo().diff
    assert "[masked]" in diff and "hunter" not in diff and KEY not in diff


def test_an_entry_that_is_fixed_with_its_file_is_shown_whole(desk):
    entries = {"a": {"type": "stdio"} | GOOD, "b": GOOD | {"env": {"PORT": 1}}}
    write(desk, "cursor", without_comma(entries, '"stdio"'))
    plan = desk.doctor.fix_all()
    assert changed(plan.diff) == ['-"type": "stdio"', '+"type": "stdio",', '-"PORT": 1', '+"PORT": "1"']
    assert plan.edits[0].shown_names == ["b"] and "quirky.py" in plan.diff


def test_a_number_is_shown_as_typed(desk):
    write(desk, "cursor", json.dumps({"mcpServers": {"s": GOOD | {"env": {"V": 0}}}}).replace(": 0", ": 3.10"))
    [finding] = desk.doctor.examine()
    assert '"V":3.10' in finding.evidence
    assert changed(finding.fixes[0].plan("").diff) == ['-"V": 3.10', '+"V": "3.10"']


def test_another_copy_of_a_program_is_named(desk, home, monkeypatch):
    monkeypatch.setenv("PATH", str((other := program(home / "bin/uvx")).parent))
    write(desk, "cursor", {"s": {"command": str(home / "gone/uvx")}})
    [fix], shown = desk.doctor.examine()[0].fixes, desk.dirs.short(other)
    assert fix.label == f"Use {shown}" and fix.plan("").summary.startswith(f"Switched to {shown} for")


@pytest.mark.parametrize(("others", "severity"), [([], "error"), (["."], "advice")])
def test_a_mistyped_folder_of_the_filesystem_server(desk, home, others, severity):
    (home / "Documents").mkdir()
    args = ["-y", "@modelcontextprotocol/server-filesystem@latest", *others]
    entry = {"command": str(program(home / "bin/npx")), "args": [*args, str(home / "Documnets")]}
    place = write(desk, "cursor", {"s": entry})
    [finding] = desk.doctor.examine()
    assert (finding.rule, finding.severity, finding.is_sure) == ("missing-folder", severity, False)
    near, asking = finding.fixes
    assert (near.label, asking.path) == ("Use “Documents”", "folder")
    assert near.plan("").diff == asking.plan(str(home / "Documents")).diff
    desk.hosts.apply(near.plan(""))
    assert (rules(desk), desk.hosts.files.read(place).raw["s"]["args"]) == ([], [*args, str(home / "Documents")])
