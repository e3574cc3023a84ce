import codecs
import json
import subprocess
import sys
from argparse import ArgumentParser

import pytest

from mcp_desk.cli.commands import doctor
from mcp_desk.hosts.hosts import Hosts
from tests.doctor.setups import GOOD, KEY, PYTHON, SCRIPT, write
from tests.hosts.stand_in import StandIn


def test_a_healthy_set_up_is_examined_without_the_sdk(desk):
    write(desk, "cursor", {"s": GOOD})
    command = [sys.executable, "-X", "importtime", "-m", "mcp_desk", "doctor"]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=60)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert (done.returncode, done.stdout) == (0, "")
    assert "No problems found." in imported
    assert not imported & {"mcp", "keyring", "psutil", "asyncio"}


def test_only_errors_exit_with_1(desk, cli):
    write(desk, "cursor", {"a": GOOD, "b": GOOD})
    done = cli("doctor")
    assert (done.returncode, "[duplicate]" in done.stdout) == (0, True)
    write(desk, "kiro", {"c": {"command": "no-such-program"}})
    done = cli("doctor", "--json")
    assert (done.returncode, [each["rule"] for each in json.loads(done.stdout)]) == (
        1,
        ["missing-program", "duplicate"],
    )
    assert cli("doctor", "--host", "cursor").returncode == 0
    assert [cli("doctor", *words).returncode for words in (["d"], ["--host", "x"], ["--project", "x"])] == [2, 2, 2]


def test_fix_goes_on_until_the_server_connects(desk, cli):
    entry = {"command": f'"{PYTHON}" "{SCRIPT}" --token {KEY}', "env": {"PORT": 1}}
    broken = codecs.BOM_UTF8 + json.dumps({"servers": {"s": entry}}).encode()
    place = write(desk, "claude-desktop", broken)
    dry = cli("doctor", "--fix", "--dry-run")
    assert (dry.returncode, "@@" in dry.stdout, place.path.read_bytes()) == (1, True, broken)

    done = cli("doctor", "s", "--host", "claude-desktop", "--fix")
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stderr.index("Testing “s” as Claude Desktop: ") < done.stderr.index("It connected in")
    assert KEY not in dry.stdout + done.stdout + done.stderr
    fixed = {"command": PYTHON, "args": [SCRIPT, "--token", KEY], "env": {"PORT": "1"}}
    assert json.loads(place.path.read_bytes()) == {"mcpServers": {"s": fixed}}
    assert (cli("undo").returncode, place.path.read_bytes()) == (0, broken)


@pytest.mark.parametrize("flaw", [("{", "{"), ("{", "// mine\n{"), ('",\n', '"\n')], ids=["none", "comment", "comma"])
def test_a_running_host_is_restarted_once_for_all_fixes_and_loses_nothing(desk, tmp_path, flaw):
    entries = {"a": GOOD | {"env": {"A": 1}}, "b": GOOD | {"env": {"B": 2}}}
    text = json.dumps({"mcpServers": entries}, indent=2)
    with StandIn(desk.dirs, tmp_path) as app:
        desk.hosts = Hosts(desk.dirs, desk.library, [app.host])
        mendable = text if flaw[0] == flaw[1] else text.replace(": 1", ': "1"').replace(": 2", ': "2"')
        place = write(desk, app.host.id, mendable.replace(*flaw, 1))
        app.start()
        doctor.arguments(parser := ArgumentParser())
        assert doctor.run(desk, parser.parse_args(["--fix", "--restart-host"])) == 0
        assert (app.launch(2), len(app.launches())) == (["a", "b"], 2)
        assert [each["env"] for each in desk.hosts.files.read(place).raw.values()] == [{"A": "1"}, {"B": "2"}]


def test_fix_leaves_what_needs_a_choice(desk, cli):
    place = write(desk, "cursor", {"s": GOOD | {"env": {"API_KEY": "YOUR_API_KEY"}}})
    before, done = place.path.read_bytes(), cli("doctor", "--fix")
    assert (done.returncode, "API_KEY: YOUR_API_KEY" in done.stdout, place.path.read_bytes()) == (1, True, before)


def test_a_server_that_only_starting_shows_to_be_broken(desk, cli):
    write(desk, "cursor", {"s": {"command": PYTHON, "args": ["-m", "no_such_module"]}})
    assert cli("doctor", "s").returncode == 0
    done = cli("doctor", "s", "--host", "cursor")
    assert (done.returncode, "no_such_module" in done.stdout) == (1, True)


def test_a_projects_command_runs_only_if_the_project_is_named(desk, cli, home):
    (project := home / "project").mkdir()
    write(desk, "cursor", {"s": GOOD}, project)
    desk.hosts.files.settings.remember_project(project)
    assert "It was not started" in cli("doctor", "s", "--host", "cursor").stderr
    assert "It connected" in cli("doctor", "s", "--host", "cursor", "--project", project).stderr
