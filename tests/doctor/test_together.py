import codecs
import json

import pytest

from mcp_desk.base.errors import UsageError
from tests.doctor.setups import GOOD, PYTHON, SCRIPT, rules, write


def test_faults_that_hide_each_other_are_fixed_in_one_change(desk):
    entries = {"a": {"command": f'"{PYTHON}" "{SCRIPT}" a', "env": {"PORT": 1}}, "b": GOOD | {"env": {"ON": True}}}
    place = write(desk, "claude-desktop", broken := codecs.BOM_UTF8 + json.dumps({"servers": entries}).encode())
    plan = desk.doctor.fix_all()
    assert place.path.read_bytes() == broken
    outcome = desk.hosts.apply(plan)
    assert rules(desk) == []
    assert json.loads(place.path.read_bytes())["mcpServers"] == {
        "a": {"command": PYTHON, "args": [SCRIPT, "a"], "env": {"PORT": "1"}},
        "b": GOOD | {"env": {"ON": "true"}},
    }
    desk.hosts.apply(desk.hosts.plan.undo(outcome.change.id))
    assert place.path.read_bytes() == broken


def test_an_entry_that_was_added_meanwhile_stays(desk):
    write(desk, "cursor", entries := {"a": GOOD | {"env": {"PORT": 1}}})
    plan = desk.doctor.fix_all()
    place = write(desk, "cursor", entries | {"new": {"url": "https://a.test/mcp"}})
    desk.hosts.apply(plan)
    assert (list(desk.hosts.files.read(place).raw), rules(desk)) == (["a", "new"], [])
    with pytest.raises(UsageError, match="nothing left"):
        desk.doctor.fix_all()


def test_a_snippet_without_its_outer_brackets(desk):
    place = write(desk, "claude-desktop", f'"mcpServers": {json.dumps({"a": GOOD})}')
    desk.hosts.apply(desk.doctor.fix_all())
    assert json.loads(place.path.read_bytes()) == {"mcpServers": {"a": GOOD}}
