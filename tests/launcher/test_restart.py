import sys

import pytest

from mcp_desk.launcher.messages import SUBSCRIPTION
from mcp_desk.launcher.running import instances, request_restart
from mcp_desk.servers.server import Options, Server
from tests.launcher.host import eventually, recorded
from tests.support import gone, posix_only

CHANGED = ["notifications/tools/list_changed", "notifications/resources/list_changed"]


@pytest.fixture
def restart(dirs):
    def restart():
        eventually(lambda: instances(dirs, "demo"))
        assert request_restart(dirs, "demo") == 1

    return restart


def hears_of_the_change(host):
    return [host.read()["method"] for _ in CHANGED] == CHANGED


def test_the_handshake_and_settings_are_replayed_unseen(changing, version, dirs, cli):
    (host := changing()).shake_hands()
    for level in ("info", "debug"):
        host.ask("logging/setLevel", level=level)
    for method, uri in (("subscribe", "a"), ("subscribe", "b"), ("unsubscribe", "a")):
        host.ask(f"resources/{method}", uri=uri)
    old = host.ask("tools/call", name="told")["result"]["pid"]
    assert [each[:2] for each in eventually(lambda: instances(dirs))] == [("demo", "Claude Desktop")]
    version(tools=["new"])
    assert "under Claude Desktop" in cli("restart", "demo").stderr
    assert hears_of_the_change(host) and gone(old)
    assert [(each["method"], each.get("params")) for each in host.ask("tools/call", name="told")["result"]["told"]] == [
        ("initialize", {"protocolVersion": "2025-11-25"}),
        ("notifications/initialized", None),
        ("logging/setLevel", {"level": "debug"}),
        ("resources/subscribe", {"uri": "b"}),
    ]
    assert host.ask("tools/list")["result"]["tools"] == [{"name": "new"}]
    host.send("tools/call", 5, name="exit")
    assert host.wait() == 7 and not instances(dirs)


def test_calls_in_flight_fail_and_later_ones_are_held(changing, version, restart, tmp_path):
    (host := changing()).shake_hands()
    host.send("tools/call", "a", name="hang")
    host.send("tools/call", 7, name="half")
    assert host.read()["method"] == "roots/list"
    version(gate=str(tmp_path / "gate"))
    restart()
    assert host.stdout.readline() == b'{"jsonrpc": "2.0", "id"\n'
    first, second, withdrawn = host.read(), host.read(), host.read()
    assert (first["id"], second["id"], withdrawn["params"]["requestId"]) == ("a", 7, 0)
    assert "restarted" in first["error"]["message"]
    host.write(b'{"jsonrpc":"2.0","id":0,"result":{}}\n')
    host.send("tools/call", 8, name="told")
    (tmp_path / "gate").touch()
    (reply,) = [message for message in (host.read(), host.read(), host.read()) if "id" in message]
    assert [each.get("method") for each in reply["result"]["told"]] == ["initialize", "notifications/initialized"]


def test_a_stateless_subscription_stays_open(changing, restart):
    host = changing()
    host.send("subscriptions/listen", 4, notifications={"toolsListChanged": True})
    assert host.read()["method"].endswith("acknowledged")
    for _ in range(2):
        restart()
        assert host.read() == {"jsonrpc": "2.0", "method": CHANGED[0], "params": {"_meta": {SUBSCRIPTION: 4}}}
        (told,) = host.ask("tools/call", name="told")["result"]["told"]
        assert (told["method"], told["id"]) == ("subscriptions/listen", 4)


@pytest.mark.parametrize(("fault", "cause"), [("crash", "exited with code 1"), ("refuse", "no handshake")])
def test_a_broken_version_is_survived(changing, version, restart, dirs, fault, cause):
    (host := changing()).shake_hands()
    version(**{fault: True})
    restart()
    eventually(lambda: any(b"after a restart" in entry.head for entry in recorded(dirs)))
    assert cause in host.ask("tools/list")["error"]["message"]
    version(tools=["mended"])
    restart()
    assert hears_of_the_change(host)
    assert host.ask("tools/list")["result"]["tools"] == [{"name": "mended"}]
    host.communicate()
    assert host.returncode == 0


def test_it_ends_with_its_input_while_there_is_no_server(changing, version, restart):
    (host := changing()).shake_hands()
    version(crash=True)
    restart()
    assert b"bad edit" in host.communicate()[1] and host.returncode == 3


@pytest.fixture
def on_change(desk, dirs):
    """Turns the option on, and gives the names of the files that have caused restarts."""
    desk.library.save(Server("demo", sys.executable, options=Options(restart_on_change=True)))
    return lambda: [entry.head.split()[2] for entry in recorded(dirs) if entry.head.startswith(b"Restarting because")]


def test_a_change_of_source_restarts_it(changing, on_change, tmp_path):
    (host := changing()).shake_hands()
    (tmp_path / "source" / "helper.py").write_text("x = 1")
    assert hears_of_the_change(host)
    eventually(lambda: on_change() == [b"helper.py"])


@posix_only
def test_an_edit_before_the_first_look_at_the_source_counts(launch, on_change, tmp_path):
    """The shell holds the launcher still while it edits."""
    (script := tmp_path / "server.sh").write_text(
        "[ -e $1 ] || { kill -STOP $PPID; sleep 0.05; echo > $1; kill -CONT $PPID; }; exec cat"
    )
    launch(str(script), str(tmp_path / "helper.py"), command="sh")
    eventually(lambda: on_change() == [b"helper.py"])


def test_a_server_that_writes_source_as_it_starts_settles(changing, on_change, tmp_path):
    script = tmp_path / "source" / "changing.py"
    script.write_text(f"open({str(script.with_name('made.py'))!r}, 'w').close()\n{script.read_text()}")
    (host := changing()).shake_hands()
    assert hears_of_the_change(host) and hears_of_the_change(host)
    script.with_name("other.py").write_text("x = 1")
    eventually(lambda: on_change() == [b"made.py", b"made.py", b"other.py"])


def test_restarting_what_does_not_run_says_so(cli):
    done = cli("restart", "demo")
    assert done.returncode == 3 and "No host is running" in done.stderr
