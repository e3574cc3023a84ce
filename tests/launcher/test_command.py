import os
import subprocess
import sys
from pathlib import Path

import pytest

from mcp_desk.base.errors import UsageError
from mcp_desk.launcher.command import unwrap, wrap
from tests.support import posix_only


@pytest.mark.parametrize("name", ["files", "--", "--cwd", "a=b é"])
def test_a_wrapped_command_reads_back(dirs, name):
    args = ("--", "--name", "", "x y")
    command, words = wrap("npx", args, name=name, host_id="vscode", host_name="VS Code", dirs=dirs, cwd="/a b")
    inner = unwrap(command, words)
    assert Path(command).is_absolute() and Path(command).exists()
    assert inner[:4] == ("npx", args, name, "/a b")
    assert (inner.host, inner.home) == ("VS Code", str(dirs.data))


def test_any_installations_launcher_is_recognised():
    words = ["--name=a", "--of-a-later-version", "1", "--", "node", "x"]
    for command, start in (("C:\\b\\MCP-Desk-Run.exe", []), ("mcp-desk-run", []), ("py", ["-m", "mcp_desk.launcher"])):
        assert unwrap(command, [*start, *words])[:3] == ("node", ("x",), "a")
    assert unwrap("node", words) is None
    assert unwrap("mcp-desk-run", ["--name", "a"]) is None


def test_a_throwaway_environment_is_refused(dirs, monkeypatch):
    monkeypatch.setattr(sys, "prefix", "/home/a/.cache/uv/archive-v0/x1")
    with pytest.raises(UsageError, match="uv tool install"):
        wrap("node", (), name="a", host_id="cursor", dirs=dirs)


@posix_only
def test_it_starts_with_no_environment_and_records_in_the_right_folder(dirs):
    command, words = wrap("cat", (), name="a", host_id="cursor", dirs=dirs)
    done = subprocess.run([command, *words], input=b"x\n", env={}, capture_output=True, cwd=os.sep)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"x\n", b"")
    assert (dirs.data / "traffic.db").exists()


@pytest.mark.parametrize(
    ("words", "code", "cause"),
    [
        ("--name a node", 2, "Put -- before"),
        ("--nam a -- node", 2, "no option --nam"),
        ("-- node", 2, "--name"),
        ("--name a --", 2, "command after"),
        ("--name a -- no-such-program", 3, "not found on the PATH"),
        ("--name a --cwd no-such-folder -- node", 3, "does not exist"),
    ],
)
def test_a_bad_command_line_names_the_cause(words, code, cause):
    command = [sys.executable, "-m", "mcp_desk.launcher", *words.split()]
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert (done.returncode, done.stdout) == (code, "") and cause in done.stderr
