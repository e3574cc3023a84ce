import os
import shlex
from contextlib import closing
from dataclasses import replace

import psutil
import pytest

from mcp_desk.base.errors import ServerError
from mcp_desk.hosts.live import processes
from mcp_desk.hosts.live.processes import Known, Scanner
from mcp_desk.hosts.live.recognising import Signature, host_of, words_of
from mcp_desk.hosts.table import CURSOR
from mcp_desk.servers.server import Server
from tests.hosts.strangers import Strangers
from tests.support import gone, posix_only


@pytest.fixture
def strangers(home):
    with closing(Strangers(home)) as strangers:
        yield strangers


def sighted(scanner, server, pid):
    return next((each for each in scanner.scan([Known(server, CURSOR)]) if each.process.pid == pid), None)


@pytest.mark.parametrize(
    ("entry", "running", "expected"),
    [
        ("npx -y @acme/files@latest /docs", "node /usr/bin/npx -y @acme/files@latest /docs", "strong"),
        ("npx -y @acme/files /docs", "'npm exec @acme/files /docs' '' ''", "strong"),
        ("npx -y @acme/files /docs", "node /n/_npx/1/node_modules/@acme/files/dist/index.js /docs", "strong"),
        ("cmd /c npx -y files", r"node.exe 'C:\Program Files\nodejs\npx-cli.js' -y files", "strong"),
        ("npx -y @acme/files /docs", "'npm exec @acme/files /other'", ""),
        ("npx -y @acme/files", "'npm exec @acme/files-two'", ""),
        ("npx tsx index.ts", "node /p/node_modules/tsx/cli.mjs index.ts", ""),
        ("uvx mcp-server-time", "/opt/uv tool uvx mcp-server-time", "strong"),
        ("uvx --from x==1 mcp-server-time -v", "/cache/bin/python3.12 /cache/bin/mcp-server-time -v", "strong"),
        ("uvx mcp-server-time", "less /cache/bin/mcp-server-time", ""),
        ("mcp-server-git", "vim /bin/mcp-server-git", ""),
        ("python -m notes", "/usr/bin/python3 -m notes", "strong"),
        ("docker run -i --rm acme/mcp", "/usr/bin/docker run -i --rm acme/mcp", "strong"),
        ("node index.js", "node index.js", "weak"),
        ("npm start", "'npm start'", "weak"),
        ("python", "python", "weak"),
        ("node", "node app.js", ""),
    ],
)
def test_a_server_is_recognised_through_its_wrappers(dirs, entry, running, expected):
    command, *args = shlex.split(entry)
    signature = Signature(Server("s", command, tuple(args)), dirs)
    assert signature.match(words_of(shlex.split(running)), "/somewhere") == expected


@pytest.mark.parametrize(
    ("running", "expected"),
    [
        ("/Applications/Claude.app/Contents/MacOS/Claude", "claude-desktop"),
        (r"'C:\Users\a\AppData\Local\AnthropicClaude\app-1\claude.exe'", "claude-desktop"),
        ("/home/a/.local/bin/claude --resume", "claude-code"),
        ("'/Applications/Cursor.app/Contents/Frameworks/Cursor Helper (Plugin)' --type=utility", "cursor"),
        ("node --no-warnings /lib/node_modules/@google/gemini-cli/dist/index.js", "gemini"),
        ("/usr/share/code/code --type=utility", "vscode"),
        ("python cursor.py", None),
        ("vim code", None),
    ],
)
def test_a_host_is_recognised_by_its_program(running, expected):
    words = shlex.split(running)
    assert getattr(host_of(words[0], words), "id", None) == expected


def test_a_hosts_server_is_found_masked_and_ended_with_its_child(dirs, strangers):
    server, scanner = strangers.server("notes", "--token", "hunter2-hunter2"), Scanner(dirs)
    host, pid, child = strangers.run("cursor", server)
    found = sighted(scanner, server, pid)
    assert (found.name, found.owner, found.spared) == ("notes", "Cursor", "")
    assert found.processes >= 2 and "[masked]" in found.command and "hunter2" not in found.command
    scanner.end(found)
    assert gone(pid) and gone(child) and host.poll() is None
    assert os.name == "nt" or (strangers.folder / "notes.py.asked").exists()
    with pytest.raises(ServerError, match="already ended"):
        scanner.end(found)


@posix_only
def test_an_orphan_that_ignores_the_request_is_forced(dirs, strangers, monkeypatch):
    monkeypatch.setattr(processes, "GRACE", 0.5)
    server, scanner = strangers.server("notes", "stubborn"), Scanner(dirs)
    pid, child = strangers.orphan(server)
    found = sighted(scanner, server, pid)
    assert found.owner == ""
    scanner.end(found)
    assert gone(pid) and gone(child)


def test_a_weak_match_is_shown_under_its_host_but_never_ended(dirs, strangers):
    server, scanner = replace(strangers.server("main"), args=("main.py",)), Scanner(dirs)
    host, pid, _ = strangers.run("cursor", server)
    with pytest.raises(ServerError, match="too common"):
        scanner.end(replace(sighted(scanner, server, pid), spared=""))
    host.communicate()
    assert not gone(pid) and not sighted(scanner, server, pid)


def test_a_server_that_is_itself_a_host_is_never_ended(dirs, strangers):
    server, scanner = strangers.server("codex"), Scanner(dirs)
    program = (strangers.folder / "codex.py").rename(strangers.folder / "codex")
    server = replace(server, args=(str(program),))
    _, pid, _ = strangers.run("cursor", server)
    with pytest.raises(ServerError, match="a host or MCP Desk"):
        scanner.end(sighted(scanner, server, pid))
    assert not gone(pid)


def test_a_server_in_no_file_is_found_by_ancestry(dirs, strangers):
    _, pid, _ = strangers.run("cursor", strangers.server("weather-mcp"))
    found = sighted(Scanner(dirs), Server("other", "other-server"), pid)
    assert found.owner == "Cursor" and "none of the files" in found.spared


def test_a_pid_that_now_belongs_to_another_process_is_left_alone(dirs, strangers):
    server, scanner = strangers.server("notes"), Scanner(dirs)
    _, pid, _ = strangers.run("cursor", server)
    earlier = psutil.Process(pid)
    earlier._ident = (pid, 1.0)  # what psutil holds of a process that had this pid long ago
    with pytest.raises(ServerError, match="already ended"):
        scanner.end(replace(sighted(scanner, server, pid), process=earlier))
    assert not gone(pid)
