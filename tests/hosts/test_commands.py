"""Entries start under a host's bare environment, and still count as the library's server."""

import os
import subprocess
import sys
from dataclasses import replace

import pytest

from mcp_desk.servers.server import Server
from tests.support import posix_only

NPX = Server("files", "npx", ("-y", "files"))
windows_only = pytest.mark.skipif(sys.platform != "win32", reason="needs Windows")


def program(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
    return path


@pytest.fixture
def nvm(home, monkeypatch):
    folder = home / ".nvm/v24/bin"
    program(folder / "node", '#!/bin/sh\nshift; echo "nvm node: $*"')
    program(folder / "npx", "#!/usr/bin/env node\n")
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    return folder


@posix_only
def test_an_nvm_server_starts_with_a_bare_environment(claude, nvm):
    claude.register(NPX)
    entry = claude.entries()["files"]
    env = {"PATH": "/usr/bin:/bin"} | entry["env"]
    assert subprocess.check_output([entry["command"], *entry["args"]], env=env, cwd="/") == b"nvm node: -y files\n"
    assert claude.state(NPX) == "registered"
    assert claude.state(replace(NPX, args=("-y", "other"))) == "differs"
    assert claude.state(replace(NPX, env={"A": "1"})) == "differs"


@posix_only
def test_another_node_is_the_same_server_until_it_is_uninstalled(home, claude, nvm):
    older = program(home / ".nvm/v20/bin/npx")
    claude.write({"files": {"command": str(older), "args": list(NPX.args)}})
    assert claude.state(NPX) == "registered"
    older.unlink()
    assert claude.state(NPX) == "differs"


@posix_only
def test_another_python_is_another_server(home, claude, nvm):
    program(nvm / "python")
    claude.write({"a": {"command": str(program(home / "venv/bin/python"))}})
    assert claude.state(Server("a", "python")) == "differs"


def test_paths_become_absolute_and_words_stay_words(home, claude):
    for name in ("srv.py", "run/x", "conf.json"):
        program(home / "app" / name)
    args = ("run", "srv.py", "./new.db", "~/notes", "--config=conf.json", "@scope/pkg", "a.b", "x" * 5000 + ".y")
    server = Server("a", sys.executable, args, cwd="~/app")
    claude.register(server)
    app = home / "app"
    written = ["run", str(app / "srv.py"), str(app / "new.db"), f"{home}/notes", f"--config={app / 'conf.json'}"]
    assert claude.entries()["a"]["args"] == [*written, *args[5:]]
    assert claude.state(server) == "registered"


def test_a_missing_program_is_said_first(cursor):
    assert "was not found on the PATH" in cursor.plan(Server("a", "no-such-program")).asks[0].message


def test_a_project_file_stays_portable(desk, home, host_file):
    project = program(home / "project/srv.py").parent
    file = host_file(desk.hosts, "cursor", project)
    server = replace(NPX, args=(str(project / "srv.py"), "~/notes", f"--root={project}"))
    file.register(server)
    args = ["${workspaceFolder}/srv.py", "${userHome}/notes", "--root=${workspaceFolder}"]
    assert file.entries() == {"files": {"type": "stdio", "command": "npx", "args": args}}
    assert file.state(server) == "registered"
    assert "version control" in file.plan(Server("s", "npx", env={"API_TOKEN": "fake-123456"})).asks[0].message


@windows_only
def test_npx_goes_around_cmd_exe(home, claude, cursor, monkeypatch):
    folder = home / "Program Files/nodejs"
    node, script = program(folder / "node.exe"), program(folder / "node_modules/npm/bin/npx-cli.js")
    program(folder / "npx.cmd")
    monkeypatch.setenv("PATH", str(folder))
    for file, command in ((claude, str(node)), (cursor, "node.exe")):
        file.register(NPX)
        entry = file.entries()["files"]
        assert (entry["command"], entry["args"]) == (command, [str(script), "-y", "files"])
        assert entry["env"]["PATH"].startswith(f"{folder};")
        assert file.state(NPX) == "registered"


@windows_only
def test_a_batch_file_in_a_spaced_folder_is_found_through_the_path(home, claude):
    server = Server("a", str(program(home / "My Apps/run.cmd")), ("x&y",))
    assert "cmd.exe" in claude.plan(server).asks[0].message
    claude.register(server)
    assert claude.entries()["a"]["command"] == "run.cmd"
    assert claude.state(server) == "registered"
