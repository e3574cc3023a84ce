import json
import os
import subprocess
import sys

from tests.support import posix_only


def test_a_script_is_told_to_log_in_and_then_works_until_logout(cli, desk, guarded):
    desk.save(guarded.entry("my notes"))
    refused = cli("tools", "--server", "my notes")
    assert refused.returncode == 3 and "mcp-desk login" in refused.stderr and "my notes" in refused.stderr
    assert guarded.asked("register") == []

    done = cli("login", "my notes", "--verbose")
    assert (done.returncode, done.stdout) == (0, "")
    assert f"{guarded.root}/o/go?" in done.stderr and "/o/token: HTTP 200" in done.stderr
    assert "Signed in to my notes with the scopes notes:read" in done.stderr and "secrets.json" in done.stderr
    assert not any(secret in done.stderr for secret in guarded.issued)

    assert "--scopes notes:write" in cli("call", "erase", "--server", "my notes").stderr
    assert "notes:read notes:write" in cli("login", guarded.url, "--scopes", "notes:write").stderr
    assert cli("call", "erase", "--server", "my notes").returncode == 0
    assert "lacks scopes that the last one had: notes:write. Ask" in cli("login", "my notes").stderr

    assert "revoked and deleted" in cli("logout", "my notes").stderr
    assert cli("tools", "--server", "my notes").returncode == 3


@posix_only
def test_on_a_terminal_any_command_opens_the_browser_and_keeps_stdout_for_data(desk, guarded):
    desk.save(guarded.entry())
    terminal, stdin = os.openpty()
    command = [sys.executable, "-m", "mcp_desk", "tools", "--json", "--server", "notes"]
    done = subprocess.run(command, stdin=stdin, capture_output=True, text=True, timeout=60)
    os.close(terminal)
    os.close(stdin)
    assert done.stderr.count(f"{guarded.root}/o/go?") == 1
    assert [tool["name"] for tool in json.loads(done.stdout)] == ["whoami", "erase"]


def test_a_local_server_has_no_sign_in(cli, desk):
    desk.save(desk.example())
    done = cli("login", "example")
    assert done.returncode == 2 and "Only remote servers" in done.stderr
