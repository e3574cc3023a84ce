"""Each shell that is installed completes a line and runs it, and a stand-in for the program says what it was given."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import time

import pytest

from mcp_desk.cli.commands import COMMANDS
from mcp_desk.cli.completing import offers
from mcp_desk.servers.server import Server
from tests.support import posix_only

HOSTILE = 'odd $(touch ran) `touch ran`; it\'s "a:b" \\ * ! ’é'
LINES = {
    "unw": ["unwatch"],
    "tools --server od": ["tools", "--server", HOSTILE],
    "remove 'od": ["remove", HOSTILE],
    'remove "od': ["remove", HOSTILE],
    "register files --host claude-d": ["register", "files", "--host", "claude-desktop"],
    "detach --dry": ["detach", "--dry-run"],
    "watch --host=curs": ["watch", "--host=cursor"],
    "open bund": ["open", "bundle.mcpb"],
}


@pytest.fixture
def library(desk):
    for name in (HOSTILE, "files"):
        desk.library.save(Server(name, "node"))
    return desk


@pytest.fixture
def program(library, home, monkeypatch):
    (home / "bin").mkdir()
    (home / "bundle.mcpb").touch()
    (path := home / "bin" / "mcp-desk").write_text(
        f'#!/bin/sh\n[ "$1" = completion ] && exec {shlex.quote(sys.executable)} -m mcp_desk "$@"\n'
        'printf "%s\\t" "$@" >> given; echo >> given\n'
    )
    path.chmod(0o755)
    monkeypatch.setenv("PATH", f"{path.parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    monkeypatch.setenv("TERM", "dumb")
    monkeypatch.chdir(home)
    (given := home / "given").touch()
    yield lambda: [line.split("\t")[:-1] for line in given.read_text().replace("\t./", "\t").splitlines()]
    assert not (home / "ran").exists()


def test_offers_follow_the_parsers(library):
    def words(line):
        *before, word = line.split(" ")
        return list(offers(library, before, word))

    assert words("") == list(COMMANDS)
    assert words("--v") == ["--version"]
    assert words("register files ") == [HOSTILE]
    assert words("register --host cursor f") == ["files"]
    assert words("hosts --set-path cur") == ["cursor"]
    assert words("hosts --set-path cursor ") == words("add f") == words("tools -- f") == words("nothing ") == []
    assert words("settings theme d") == ["dark"]
    assert words("completion --") == ["--help"]
    assert "--server" in words("tools ")


def test_a_damaged_library_offers_nothing(desk):
    desk.dirs.data.mkdir()
    (desk.dirs.data / "servers.json").write_text("{")
    assert offers(desk, ["remove"], "") == {}


@posix_only
@pytest.mark.parametrize(
    ("shell", "loading"),
    [
        ("bash --norc -i", 'eval "$(mcp-desk completion bash)"'),
        ("zsh -f -i", 'autoload compinit; compinit -u; eval "$(mcp-desk completion zsh)"'),
        ("fish -N -i", "mcp-desk completion fish | source"),
    ],
    ids=["bash", "zsh", "fish"],
)
def test_tab_in_a_terminal(program, shell, loading):
    import pty
    import select

    if not shutil.which(shell.split()[0]):
        pytest.skip("this shell is not installed")
    ours, theirs = pty.openpty()
    process = subprocess.Popen(shell.split(), preexec_fn=lambda: os.login_tty(theirs))
    screen = b""
    try:
        for done, keys in enumerate([f"{loading}; mcp-desk ready\n", *(f"mcp-desk {line}\t\n" for line in LINES)], 1):
            os.write(ours, keys.encode())
            deadline = time.monotonic() + 30
            while len(program()) < done:
                assert time.monotonic() < deadline, screen[-2000:]
                screen += (said := os.read(ours, 4096) if select.select([ours], [], [], 0.02)[0] else b"")
                if b"\x1b[0c" in said:  # fish waits to hear what kind of terminal this is
                    os.write(ours, b"\x1b[?1;0c")
    finally:
        process.kill()
        process.wait()
        os.close(ours)
        os.close(theirs)
    assert program()[1:] == list(LINES.values())


@posix_only
@pytest.mark.skipif(not shutil.which("pwsh"), reason="PowerShell is not installed")
def test_tab_in_powershell(program, monkeypatch):
    monkeypatch.setenv("TYPED", json.dumps([f"mcp-desk {line}" for line in LINES]))
    monkeypatch.setenv("POWERSHELL_TELEMETRY_OPTOUT", "1")
    script = """
        mcp-desk completion powershell | Out-String | Invoke-Expression
        foreach ($line in ConvertFrom-Json $env:TYPED) {
            $found = TabExpansion2 $line $line.Length
            Invoke-Expression ($line.Substring(0, $found.ReplacementIndex) + $found.CompletionMatches[0].CompletionText)
        }
    """
    subprocess.run(["pwsh", "-NoProfile", "-Command", script], check=True, timeout=60)
    assert program() == list(LINES.values())
