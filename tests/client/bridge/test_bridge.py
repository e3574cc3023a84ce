"""The real `mcp-desk bridge`, with the test as its host."""

import json
import os
import queue
import subprocess
import sys
import threading
from dataclasses import replace
from itertools import count

import pytest

from mcp_desk.client.bridge.command import bridge_command, bridged_name
from mcp_desk.launcher.command import wrap
from mcp_desk.servers.keychain import Keychain
from mcp_desk.servers.vault import conceal
from tests.fixture_servers import browser
from tests.launcher.host import recorded
from tests.support import ROOT, posix_only, until

HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "host", "version": "1"}}
STATELESS = {"_meta": {"io.modelcontextprotocol/protocolVersion": "2026-07-28"}}
BARE = ("HOME", "USERPROFILE", "SYSTEMROOT", "PYTHON_KEYRING_BACKEND", "BROWSER")


class Host:
    def __init__(self, command, log):
        env = {name: os.environ[name] for name in BARE if name in os.environ}
        self.log, self.lines, self.passed, self.ids = log, queue.Queue(), [], count(1)
        with log.open("wb") as stderr:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": stderr}
            self.process = subprocess.Popen(command, env=env, cwd=log.parent, **pipes)
        threading.Thread(target=lambda: [*map(self.lines.put, self.process.stdout)], daemon=True).start()

    def write(self, line):
        self.process.stdin.write(line + b"\n")
        self.process.stdin.flush()

    def send(self, **message):
        self.write(json.dumps({"jsonrpc": "2.0", **message}).encode())

    def begin(self, method, **params):
        self.send(id=(id_ := next(self.ids)), method=method, params=params)
        return id_

    def hears(self, **fields):
        while not (found := [each for each in self.passed if fields.items() <= each.items()]):
            self.passed.append(json.loads(self.lines.get(timeout=30)))
        self.passed.remove(found[0])
        return found[0]

    def ask(self, method, **params):
        return self.hears(id=self.begin(method, **params))

    def greet(self):
        reply = self.ask("initialize", **HELLO)
        self.send(method="notifications/initialized")
        return reply

    def leave(self):
        self.process.stdin.close()
        return self.process.wait(30)


@pytest.fixture
def host(desk, home):
    made = []

    def host(server, *more, watched=False):
        desk.library.save(server, replacing=server.name)
        command, args = bridge_command(server.name, desk.dirs)
        if watched:
            command, args = wrap(command, args, name=server.name, host_id="cursor", dirs=desk.dirs)
        made.append(Host([command, *args, *more], home / f"stderr-{len(made)}"))
        return made[-1]

    yield host
    for each in made:
        each.process.kill()
        each.process.wait()
        assert "Traceback" not in each.log.read_text("utf-8")


@pytest.mark.parametrize("style", ["stream", "sse"])
@pytest.mark.anyio
async def test_messages_pass_as_they_are_both_ways(host, gateway, dirs, style):
    remote = gateway(style)
    it = host(remote.server(transport="http"))  # the older transport is found out
    assert it.greet()["result"]["serverInfo"]["name"] == "quirky"
    assert it.ask("ping")["error"]["code"] == -32601
    reply = '{"jsonrpc":"2.0",  "id":ID,"result":{"n":[1.10,1e3,9223372036854775001]}}'
    line = b'{"id":7 ,"method":"tools/call","params":{"x":0.10,"name":"raw","arguments":{"line":%b}}}'
    it.write(line := line % json.dumps(reply).encode())
    assert it.lines.get(timeout=30) == reply.replace("ID", "7").encode() + b"\n"
    [seen] = remote.asked("tools/call")
    assert (seen.body, seen.headers["mcp-protocol-version"]) == (line, None if style == "sse" else "2025-11-25")

    asking = it.begin("tools/call", name="ask", arguments={"method": "elicitation/create"})
    it.send(id=it.hears(method="elicitation/create")["id"], result={"name": "Ada"})
    assert "Ada" in it.hears(id=asking)["result"]["content"][0]["text"]
    it.ask("tools/call", name="shout", arguments={"messages": [{"method": "notifications/message"}]})
    it.hears(method="notifications/message")

    slow = it.begin("tools/call", name="slow", arguments={"seconds": 60})
    await until(lambda: len(remote.asked("tools/call")) == 4)
    it.send(method="notifications/cancelled", params={"requestId": slow})
    await until(lambda: remote.asked("notifications/cancelled"))
    for bad, code in ((b"hello", -32700), (b'{"method":7}', -32600)):
        it.write(bad)
        assert it.hears(id=None)["error"]["code"] == code
    assert it.leave() == 0
    assert (remote.seen[-1].verb == "DELETE") == (style == "stream")
    assert [path.name for path in dirs.data.glob("traffic*")] == []


@pytest.mark.anyio
async def test_a_stateless_server_gets_its_headers_and_hears_a_cancel_by_its_stream(host, gateway):
    remote = gateway("stream", "stateless")
    it = host(remote.server())
    assert it.ask("server/discover", **STATELESS)["result"]["supportedVersions"] == ["2026-07-28"]
    schema = {"type": "object", "properties": {"text": {"type": "string", "x-mcp-header": "Region"}}}
    listed = {"jsonrpc": "2.0", "id": 2, "result": {"tools": [{"name": "slow", "inputSchema": schema}]}}
    laid_out = (200, {"Content-Type": "application/json"}, json.dumps(listed, indent=2).encode())
    remote.intercept = lambda seen: seen.method == "tools/list" and laid_out
    assert it.ask("tools/list", **STATELESS) == listed
    slow = it.begin("tools/call", name="slow", arguments={"seconds": 60, "text": "eu"}, **STATELESS)
    await until(lambda: remote.asked("tools/call"))
    [seen] = remote.asked("tools/call")
    names = ("protocol-version", "method", "name", "param-region")
    assert [seen.headers[f"mcp-{name}"] for name in names] == ["2026-07-28", "tools/call", "slow", "eu"]
    it.send(method="notifications/cancelled", params={"requestId": slow})
    await until(lambda: seen.hung_up)
    assert (it.leave(), remote.asked("notifications/cancelled")) == (0, [])


def test_an_expired_session_is_set_up_again_unseen(host, gateway):
    remote = gateway("json")
    remote.intercept = lambda seen: seen.verb == "GET" and (405, {}, b"")
    it = host(remote.server())
    it.greet()
    it.ask("resources/subscribe", uri="note://first")
    remote.session = "another"
    assert it.ask("tools/call", name="echo", arguments={"text": "hi"})["result"]["content"][0]["text"] == "hi"
    assert [seen.message["params"] for seen in remote.asked("initialize")] == [HELLO, HELLO]
    assert [len(remote.asked(each)) for each in ("notifications/initialized", "resources/subscribe")] == [2, 2]
    assert it.passed == [{"jsonrpc": "2.0", "method": "notifications/tools/list_changed"}]

    remote.intercept = lambda seen: seen.method == "tools/call" and (404, {}, b"no such session")
    assert "no longer knows" in it.ask("tools/call", name="echo")["error"]["message"]


@pytest.mark.anyio
async def test_every_request_is_answered_through_an_outage_and_none_is_sent_twice(host, gateway):
    remote = gateway("stream")
    it = host(remote.server())
    it.greet()
    asking = it.begin("tools/call", name="ask", arguments={"method": "roots/list"})
    question = it.hears(method="roots/list")
    remote.stop()
    assert it.hears(id=asking)["error"]["code"] == -32603
    assert it.hears(method="notifications/cancelled")["params"] == {"requestId": question["id"]}
    assert "refused" in it.ask("tools/list")["error"]["message"]
    remote.start()
    it.hears(method="notifications/tools/list_changed")  # unasked
    assert it.ask("tools/list")["result"]["tools"]
    assert len(remote.asked("tools/call")) == 1


def test_secrets_reach_the_server_and_no_error_or_record(host, gateway, dirs, cli):
    remote = gateway("json")
    remote.intercept = lambda seen: seen.method == "tools/list" and (500, {}, b"Bad pin q7z")
    it = host(remote.server(headers={"X-Pin": conceal("q7z", Keychain(dirs))}), "--record")
    it.send(id="hello", method="initialize", params=HELLO)
    it.send(method="notifications/initialized")
    listing = it.begin("tools/list")
    assert it.leave() == 0  # what was sent at once is answered after the input has ended
    assert it.hears(id=listing)["error"]["data"] == "Bad pin [masked]"
    assert [seen.headers["mcp-session-id"] for seen in remote.asked("tools/list")] == [remote.session]
    assert remote.seen[0].headers["x-pin"] == "q7z"
    recorded = cli("logs", "--json").stdout
    assert "tools/list" in recorded and "q7z" not in recorded + it.log.read_text("utf-8")


def test_the_browser_opens_once_from_under_a_host(host, guarded):
    for _ in range(2):
        it = host(guarded.entry())
        it.greet()
        assert it.ask("tools/call", name="read")["result"]["content"][0]["text"] == "You may notes:read"
        assert (it.leave(), it.passed) == (0, [])
    assert guarded.grants() == ["authorization_code"]


@pytest.mark.anyio
async def test_a_slow_sign_in_outlasts_the_hosts_probe(host, guarded):
    guarded.user = "dawdles"
    it = host(guarded.entry())
    probe = it.begin("server/discover", **STATELESS)
    await until(lambda: guarded.asked("go") and "/o/go" in it.log.read_text("utf-8"))
    it.send(method="notifications/cancelled", params={"requestId": probe})
    hello = it.begin("initialize", **HELLO)
    await until(lambda: any(fields.get("method") == "initialize" for fields in guarded.asked("mcp")))
    guarded.user = "allows"
    browser.visit(next(word for word in it.log.read_text("utf-8").split() if "/o/go" in word))
    assert it.hears(id=hello)["result"]["serverInfo"]["name"] == "guarded"
    assert len({fields["state"] for fields in guarded.asked("go")}) == 1


@pytest.mark.anyio
async def test_a_call_cancelled_during_a_reconnection_is_not_sent_and_spoils_no_other(host, gateway):
    remote, go_on = gateway("json"), threading.Event()
    remote.intercept = lambda seen: seen.verb == "GET" and (405, {}, b"")
    it = host(remote.server())
    it.greet()
    it.ask("tools/list")
    remote.session = "another"
    remote.intercept = lambda seen: seen.method == "initialize" and not go_on.wait(30)
    call = it.begin("tools/call", name="echo")
    await until(lambda: len(remote.asked("initialize")) == 2)
    it.send(method="notifications/cancelled", params={"requestId": call})
    listing = it.begin("tools/list")
    it.write(b"once this is refused, the rest has been read")
    it.hears(id=None)
    go_on.set()
    assert it.hears(id=listing)["result"]["tools"]
    assert len(remote.asked("tools/call")) == 1  # the one that was turned away


@posix_only
def test_a_signal_ends_the_session_and_answers_what_is_owed(host, gateway):
    remote = gateway("stream")
    it = host(remote.server())
    it.greet()
    asking = it.begin("tools/call", name="ask", arguments={"method": "roots/list"})
    it.hears(method="roots/list")
    it.process.terminate()
    assert "was stopped" in it.hears(id=asking)["error"]["message"]
    assert (it.process.wait(30), remote.seen[-1].verb) == (0, "DELETE")


def test_only_a_remote_server_of_the_library_is_bridged(cli, desk):
    desk.library.save(desk.example())
    for name, why in (("example", "needs no bridge"), ("-gone", "no server named “-gone”")):
        done = cli(*bridge_command(name, desk.dirs)[1][3:])
        assert (done.returncode, done.stdout) == (2, "") and why in done.stderr


def test_the_command_is_recognised_again(dirs):
    from platformdirs import user_data_path

    for name in ("notes", "--data", "a b"):
        assert bridged_name(*bridge_command(name, dirs)) == name
    usual = replace(dirs, data=user_data_path("mcp-desk", appauthor=False))
    assert bridge_command("notes", usual)[1][-2:] == ("bridge", "notes")
    assert bridged_name(r"C:\bin\mcp-desk.exe", ["bridge", "--record", "notes"]) == "notes"
    assert bridged_name("other", ["bridge", "notes"]) is bridged_name("mcp-desk", ["tools"]) is None


UNDER_CLAUDE = """
import fcntl, json, os, socket, struct, subprocess, sys
from pathlib import Path
from mcp_desk.base.dirs import Dirs
from mcp_desk.client.bridge.command import bridge_command
from mcp_desk.servers.library import Library
from tests.fixture_servers.gateway import Gateway
from tests.fixture_servers.guarded import Guarded

fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sH22x", b"lo", 1))  # this private network's loopback goes up
dirs, entries, remote = Dirs.of_this_machine(), {}, Gateway("stream")
with Guarded() as guarded:
    for server in (guarded.entry(), remote.server()):
        Library(dirs.data).save(server)
        entries[server.name] = dict(zip(("command", "args"), bridge_command(server.name, dirs)))
    (dirs.home / ".claude.json").write_text(json.dumps({"mcpServers": entries}))
    del os.environ["MCP_DESK_HOME"]
    subprocess.run([sys.argv[1], "mcp", "list"], cwd=dirs.home, stdin=subprocess.DEVNULL, timeout=60)
    print(guarded.grants())
remote.stop()
"""


@pytest.mark.skipif("MCP_DESK_TEST_CLIENTS" not in os.environ, reason="MCP_DESK_TEST_CLIENTS is not set")
def test_claude_code_signs_in_and_connects_through_the_bridge(guarded):
    env = {name: os.environ[name] for name in (*BARE, "PATH", "MCP_DESK_HOME") if name in os.environ}
    command = ["unshare", "-n", sys.executable, "-c", UNDER_CLAUDE, f"{os.environ['MCP_DESK_TEST_CLIENTS']}/claude"]
    output = subprocess.run(command, env=env, cwd=ROOT, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout
    assert output.count(" Connected") == 2 and "['authorization_code']" in output, output


def test_a_watched_bridge_has_its_secrets_masked_in_the_log_and_not_for_the_host(host, gateway, dirs):
    headers = {"X-Api-Key": "plain-12345", "X-Pin": conceal("locked-12345", Keychain(dirs))}
    it = host(replace(gateway("stream").server(), headers=headers), watched=True)
    it.greet()
    assert "plain-12345 locked-12345" in str(
        it.ask("tools/call", name="echo", arguments={"text": "plain-12345 locked-12345"})
    )
    assert it.leave() == 0
    assert any(b"[masked] [masked]" in entry.head for entry in recorded(dirs))
    assert not any(b"-12345" in path.read_bytes() for path in dirs.data.glob("traffic.db*"))
