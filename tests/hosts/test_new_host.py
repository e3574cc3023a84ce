"""A host is one row of the table and a dialect: with only those, it works in every command."""

import json
import subprocess
import sys

import pytest

from tests.doctor.setups import PYTHON, SCRIPT

WITH_ACME = """
import runpy
from mcp_desk.hosts import table
from mcp_desk.hosts.entries.dialect import Dialect

ACME = Dialect({"command": "run", "args": "args", "env": "vars", "url": "at"}, {"stdio": "", "http": ""})
table.HOSTS += (
    table.Host("acme", "Acme", lambda dirs: [dirs.home / "acme.json"], ACME, "Restart Acme.", servers_at=("helpers",)),
)
runpy.run_module("mcp_desk", run_name="__main__")
"""


@pytest.fixture
def run(home):
    def run(*args, code=0):
        command = [sys.executable, "-c", WITH_ACME, *map(str, args)]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", cwd=home, timeout=60)
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout + done.stderr

    return run


def test_a_row_and_a_dialect_are_enough(run, desk, home):
    file = home / "acme.json"
    entry = {"run": PYTHON, "args": [SCRIPT], "vars": {"COLOUR": "red"}}
    (snippet := home / "snippet.json").write_text(json.dumps({"helpers": {"notes": entry}}))
    run("import", snippet)
    assert desk.library.servers()["notes"].env == {"COLOUR": "red"}

    assert "Restart Acme." in run("register", "notes", "--host", "acme")
    registered = file.read_bytes()
    assert json.loads(registered) == {"helpers": {"notes": entry}}
    assert "Acme" in run("hosts")
    assert '"vars"' in run("export", "notes", "--host", "acme")
    assert "Acme has no install link" in run("export", "notes", "--host", "acme", "--link", code=2)

    run("watch", "notes", "--host", "acme")
    assert file.read_bytes() != registered
    assert "connected" in run("doctor", "notes", "--host", "acme").lower()
    run("detach")
    assert file.read_bytes() == registered

    file.write_text(json.dumps({"mcpServers": {"notes": {"command": PYTHON, "args": [SCRIPT]}}}))
    assert 'Acme looks for servers under "helpers"' in run("doctor", "--host", "acme", code=1)
