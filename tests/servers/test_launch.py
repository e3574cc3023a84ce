import os
from dataclasses import replace
from pathlib import Path

import pytest

from mcp_desk.base.errors import ServerError
from mcp_desk.servers.launch import plan_launch
from mcp_desk.servers.server import Server
from tests.support import posix_only


@pytest.fixture
def program(home):
    path = home / "my bin" / ("tool.cmd" if os.name == "nt" else "tool")
    path.parent.mkdir()
    path.touch(0o755)
    return path


def test_a_launch_has_the_servers_path_variables_and_home(dirs, program):
    server = Server("s", "tool", ("~/a", "a~", "${A}"), {"PATH": str(program.parent), "B": "${A}2"})
    launch = plan_launch(server, replace(dirs, env={"A": "1", "B": "0", "PATH": ""}))
    assert (launch.program, launch.args, launch.cwd) == (str(program), (f"{dirs.home}/a", "a~", "1"), dirs.home)
    assert launch.env == {"A": "1", "B": "12", "PATH": str(program.parent)}


@pytest.mark.parametrize(("command", "cwd"), [("~/my bin/tool", ""), ("my bin/tool", ""), ("./tool", "~/my bin")])
def test_a_path_counts_from_the_servers_folder(dirs, program, command, cwd):
    assert Path(plan_launch(Server("s", command, cwd=cwd), dirs).program) == program


def test_windows_gets_one_variable_whatever_its_case(dirs, program):
    server = Server("s", "tool", env={"Path": str(program.parent)})
    assert plan_launch(server, replace(dirs, system="windows", env={"PATH": "x"})).env == {"PATH": str(program.parent)}


@pytest.mark.parametrize(
    ("command", "cwd", "cause"),
    [
        ("tool", "", "not found on the PATH"),
        ("npx", "", "Install Node.js"),
        ("npx -y pkg", "", "whole command line"),
        ("~/my bin", "", "a folder"),
        ("~/my bin/other", "", "does not exist"),
        ("x" * 300, "", "not found"),
        ("tool", "gone", "The folder of s"),
    ],
    ids=lambda text: text[:16],
)
def test_a_launch_that_would_fail_says_why(dirs, program, monkeypatch, command, cwd, cause):
    monkeypatch.chdir(program.parent)  # our own folder must not count
    with pytest.raises(ServerError, match=cause):
        plan_launch(Server("s", command, cwd=cwd, env={"PATH": ""}), dirs)


@posix_only
def test_a_link_stays_and_a_plain_file_is_refused(dirs, program):
    (dirs.home / "link").symlink_to(program)
    assert plan_launch(Server("s", "./link"), dirs).program == str(dirs.home / "link")
    program.chmod(0o644)
    with pytest.raises(ServerError, match="not executable"):
        plan_launch(Server("s", str(program)), dirs)
