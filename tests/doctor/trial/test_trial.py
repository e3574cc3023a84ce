import asyncio
import json
import os
import sys
from pathlib import Path

import pytest

from mcp_desk.base.errors import UsageError
from mcp_desk.doctor.trial import trial
from mcp_desk.launcher.command import wrap
from tests.doctor.trial.ailments import AILING, ailing
from tests.support import gone, posix_only, until

pytestmark = pytest.mark.anyio


async def test_a_server_gets_the_hosts_environment_and_folder_and_not_ours(setup, home, monkeypatch, dirs):
    monkeypatch.setenv("ONLY_OURS", "1")
    monkeypatch.setenv("PATH", f"{home / 'nvm'}{os.pathsep}{os.environ['PATH']}")
    report = home / "report.json"
    entry = ailing("well", "~/a", "${ONLY_OURS}", env={"REPORT": str(report)}, cwd=str(home))
    result = await setup("claude-desktop", entry).test()
    assert (result.connected, result.tools, result.findings, result.version) == (True, 1, [], "2025-06-18")
    seen = json.loads(report.read_text())
    assert seen["args"] == ["~/a", "${ONLY_OURS}"]
    assert not {"ONLY_OURS", "PYTHONUTF8"} & set(seen["env"])
    assert str(home / "nvm") not in seen["env"]["PATH"]
    assert Path(seen["cwd"]) == result.surroundings.cwd != home
    assert gone(seen["pid"])
    assert not (dirs.data / "remembered").exists()


@posix_only
async def test_an_editor_gets_what_the_login_shell_sets_up(setup, home, monkeypatch):
    monkeypatch.setenv("ONLY_OURS", "1")
    (home / ".profile").write_text("export FROM_PROFILE=yes\n")
    result = await setup("cursor", ailing("needs", "FROM_PROFILE")).test()
    assert (result.connected, result.surroundings.source) == (True, "your login shell")
    assert "ONLY_OURS" not in result.surroundings.env


async def test_cancelling_leaves_no_process(setup, home):
    report = home / "report.json"
    testing = asyncio.ensure_future(setup("claude-desktop", ailing("sleeps", "60", env={"REPORT": str(report)})).test())
    await until(lambda: report.exists() and report.read_text().endswith("}"))
    testing.cancel()
    with pytest.raises(asyncio.CancelledError):
        await testing
    assert gone(json.loads(report.read_text())["pid"])


@pytest.mark.parametrize("watched", [False, True])
async def test_the_traffic_log_says_that_it_was_a_test_with_the_handshake(setup, dirs, cli, desk, watched):
    command, args = sys.executable, [AILING]
    if watched:
        command, args = wrap(command, args, name="notes", host_id="claude-desktop", dirs=dirs)
    assert (await setup("claude-desktop", {"command": command, "args": list(args)}).test()).connected
    desk.traffic.close()
    logged = cli("logs", "--json").stdout
    assert "initialize" in logged and "server/discover" not in logged
    assert '"Test as Claude Desktop"' in logged and '"Claude Desktop"' not in logged


async def test_no_text_holds_a_secret(setup):
    secret = "hunter2-hunter2"
    made = setup("claude-desktop", ailing("fails", f"refused {secret}", "--token", secret, env={"API_KEY": secret}))
    result = await made.test()
    assert "refused" in result.stderr and "refused" in result.findings[0].evidence
    assert secret not in repr(result) + repr(result.surroundings.env)


async def test_an_entry_that_is_not_there_or_makes_no_sense_is_refused(setup, desk):
    made = setup("claude-desktop", {"args": []})
    with pytest.raises(UsageError, match='it has no "command"'):
        await made.test()
    with pytest.raises(UsageError, match="no server named"):
        await trial.run(desk.hosts, desk.traffic, made.place, "other")
