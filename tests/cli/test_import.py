import json
import os
import subprocess
import sys

import pytest

from mcp_desk.servers.keychain import Keychain
from mcp_desk.servers.library import Library

KEY = "ghp_" + "A1b2" * 9
TWO = json.dumps({name: {"command": "npx", "args": [name], "env": {"API_KEY": "<key>"}} for name in "ab"})


def saved(dirs):
    return Library(dirs.data).servers()


def test_a_snippet_is_added_once_and_overwrites_nothing(cli, dirs):
    def snippet(key):
        return json.dumps({"mcpServers": {"gh": {"command": "npx", "args": ["gh"], "env": {"GH_TOKEN": key}}}})

    first = cli("import", stdin=snippet(KEY))
    assert (first.returncode, "Added gh" in first.stderr, "Secrets are kept in" in first.stderr) == (0, True, True)
    assert KEY not in first.stdout + first.stderr + (dirs.data / "servers.json").read_text()
    before = saved(dirs)
    assert "there already" in cli("import", snippet(KEY)).stderr
    assert cli("import", snippet(KEY + "x"), "--name", "gh").returncode == 2
    assert saved(dirs) == before
    assert "this one is gh-2" in cli("import", snippet(KEY + "x")).stderr
    assert saved(dirs)["gh"] == before["gh"]


def test_it_says_what_to_pass_and_adds_all_or_nothing(cli, dirs, home):
    (home / "two.json").write_text(TWO)
    done = cli("import", "two.json", "--set", "a.API_KEY=one")
    assert (done.returncode, saved(dirs)) == (2, {})
    assert "Run it again with: --set b.API_KEY=VALUE" in done.stderr
    assert "a.API_KEY, b.API_KEY" in cli("import", "two.json", "--set", "API_KEY=one").stderr
    done = cli("import", "two.json", "--set", "a.API_KEY=${MINE}", "--secret", "b.API_KEY", "--plain", stdin="two\n")
    assert [server.env["API_KEY"] for server in saved(dirs).values()] == ["${MINE}", "two"]


def test_a_dry_run_adds_nothing(cli, dirs):
    (found,) = json.loads(cli("import", TWO, "--only", "b", "--name", "c", "--dry-run", "--json").stdout)
    assert found["server"] == {
        "name": "c",
        "command": "npx",
        "args": ["b"],
        "env": {"API_KEY": "<API_KEY>"},
        "transport": "stdio",
    }
    assert (found["status"], found["inputs"][0]["secret"], saved(dirs)) == ("proposed", True, {})


def test_another_way(cli, dirs):
    cli("import", "--way", "2", stdin="```\nuvx a-mcp\n```\n```\ndocker run -i mcp/a\n```")
    assert saved(dirs)["a"].command == "docker"


def test_a_typed_command_works_from_anywhere(cli, dirs, home):
    (home / "weather.js").touch()
    cli("import", "--", "node", "weather.js", "a b")
    assert saved(dirs)["weather"].args == (str(home / "weather.js"), "a b")
    assert "cannot be read" in cli("import", "missing.json").stderr


def test_an_imported_toolbox_runs(cli, home):
    (home / "box").mkdir()
    (home / "box/a.py").write_text("from mcp_desk.toolbox import tool\n@tool\ndef wave() -> str:\n    return 'hi'\n")
    assert cli("import", "box").returncode == 0
    assert "wave" in cli("tools", "--server", "box").stdout


@pytest.mark.skipif(os.name == "nt", reason="it needs a pseudo-terminal")
def test_a_terminal_is_asked(dirs):
    ours, theirs = os.openpty()
    os.write(ours, b"\nblue\n")
    command = [sys.executable, "-m", "mcp_desk", "import", "npx a-mcp --team <team>"]
    done = subprocess.run(command, stdin=theirs, capture_output=True, text=True, timeout=60)
    os.close(ours)
    os.close(theirs)
    assert "TEAM needs a value" in done.stderr
    assert saved(dirs)["a"].args == ("a-mcp", "--team", "blue")


def test_a_failed_import_forgets_only_the_secrets_that_it_kept(cli, dirs):
    cli("add", "first", "--secret", "TOKEN", "--", "npx", "first", stdin="one\n")
    shared = saved(dirs)["first"].env["TOKEN"]
    (dirs.data / "servers.lock").unlink(missing_ok=True)
    (dirs.data / "servers.lock").mkdir()
    done = cli("import", json.dumps({"second": {"command": "npx", "env": {"TOKEN": shared, "API_KEY": KEY}}}))
    assert (done.returncode, list(saved(dirs))) == (4, ["first"])
    assert Keychain(dirs).stored() == [shared]
