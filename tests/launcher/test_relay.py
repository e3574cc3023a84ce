import signal
import sqlite3
import sys
from collections import Counter
from contextlib import closing

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from mcp_desk.base.document import Document
from mcp_desk.launcher.child import start_thread
from mcp_desk.launcher.pipes import blocks
from mcp_desk.launcher.running import instances, request_restart
from mcp_desk.servers.keychain import Keychain
from mcp_desk.servers.vault import conceal
from tests.launcher.host import CAT, eventually, recorded
from tests.support import gone, posix_only

CHUNKS = st.lists(st.binary(min_size=1) | st.sampled_from([b"\n", b"\r\n", b"\x1a", b'{"id":1,"method":"a"}', b"["]))
PARENT = (
    "import os, subprocess, sys, time\n"
    "child = subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(60)'])\n"
    "print([os.getpid(), child.pid], flush=True)\n"
)


@settings(max_examples=12)
@given(CHUNKS)
@example([b"\xff" * 300_000, b"\n\n\0", b"no line end"])
def test_any_bytes_in_any_chunks_pass_through(launch, chunks):
    host = launch("-c", CAT.replace("9999):\n", "7777):\n os.write(2, data)\n"))
    seen = {}
    readers = [start_thread(lambda pipe=pipe: seen.update({pipe: pipe.read()})) for pipe in (host.stdout, host.stderr)]
    for chunk in chunks:
        host.write(chunk)
    host.stdin.close()
    for reader in readers:
        reader.join()
    assert seen[host.stdout] == seen[host.stderr] == b"".join(chunks)
    assert host.wait() == 0


@given(CHUNKS, st.integers(1, 40))
def test_blocks_are_the_same_bytes_and_end_with_lines(chunks, longest):
    cut = list(blocks(chunks, longest))
    assert b"".join(cut) == b"".join(chunks)
    assert all(block.endswith(b"\n") or len(block) > longest for block in cut[:-1])


@pytest.mark.parametrize("code", [0, 5, *([0xC0000005] if sys.platform == "win32" else [])])
def test_last_replies_and_the_exit_code_pass_through(launch, code):
    signed = code - 2**32 if code > 255 else code
    script = f"import os, sys; sys.stdin.read(); print('x' * 10**6, end='', flush=True); os._exit({signed})"
    host = launch("-c", script)
    assert host.communicate(b"") == (b"x" * 10**6, b"")
    assert host.returncode == code


def test_stray_text_is_forwarded_and_the_handshake_is_not_repeated(launch, changing):
    assert launch("-c", "print('warming up')").communicate()[0].strip() == b"warming up"
    (host := changing()).shake_hands()
    told = host.ask("tools/call", name="told")["result"]["told"]
    assert [each["method"] for each in told] == ["initialize", "notifications/initialized", "ping"]


@posix_only
def test_signals_pass_through_both_ways(launch):
    script = "import signal, time; signal.signal(signal.SIGINT, lambda *_: print(2)); print(1); time.sleep(60)"
    host = launch("-uc", script)
    assert host.read() == 1
    host.send_signal(signal.SIGINT)
    assert host.read() == 2
    host.terminate()
    assert host.wait() == -signal.SIGTERM and host.stderr.read() == b""


@posix_only
def test_a_closed_pipe_is_seen_at_the_other_end(launch):
    host = launch("-c", "import os; os.close(1); input()")
    assert host.stdout.read() == b"" and host.poll() is None
    host = launch("y", command="yes")
    host.stdout.close()
    assert host.wait() == -signal.SIGPIPE


@pytest.mark.parametrize("killed", [False, True])
def test_nothing_outlives_it(launch, dirs, killed):
    host = launch("-c", PARENT + "time.sleep(60)" * killed)
    pids = host.read()
    if killed:
        eventually(lambda: recorded(dirs) and instances(dirs))
        host.kill()
    host.wait()
    eventually(lambda: all(map(gone, pids)))
    assert recorded(dirs) and not instances(dirs)


@pytest.mark.skipif(sys.platform != "win32", reason="needs Windows")
def test_a_cmd_file_is_found_and_run(launch, tmp_path):
    (tmp_path / "tool.cmd").write_text(f'@"{sys.executable}" -c "import sys; print(sys.argv[1:])" %*\n')
    host = launch("a b", "c", command="tool", env={"PATH": str(tmp_path)})
    assert host.communicate()[0].strip() == b"['a b', 'c']"


def test_traffic_is_stored_while_it_runs(changing, dirs):
    (host := changing()).ask("tools/call", name="told")
    (call,) = eventually(lambda: [entry for entry in recorded(dirs) if entry.status == "ok"])
    assert (call.host, call.server, call.tool, host.poll()) == ("Claude Desktop", "demo", "told", None)


def test_twenty_launchers_lose_nothing(launch, dirs):
    hosts = [launch("-Sc", CAT, name=f"s{number}") for number in range(20)]
    for host in hosts:
        host.write(b'{"jsonrpc":"2.0","method":"note"}\n' * 50)
    for host in hosts:
        host.stdin.close()
    assert [host.wait() for host in hosts] == [0] * 20
    notes = Counter(entry.server for entry in recorded(dirs) if entry.method == "note")
    assert notes == {f"s{number}": 100 for number in range(20)}


def test_secrets_reach_the_server_and_not_the_store(launch, dirs):
    one, two = (conceal(value, Keychain(dirs)) for value in ("first value", "second value"))
    script = "import os, sys; print(sys.argv[1], os.environ['A'], os.environ['API_KEY'], end='')"
    host = launch("-c", script, f"--x={one}", env={"A": two, "API_KEY": "plain-12345"})
    assert host.communicate() == (b"--x=first value second value plain-12345", b"")
    assert b"--x=[masked] [masked] [masked]" in [entry.head for entry in recorded(dirs)]


def test_a_missing_secret_says_so_and_starts_nothing(launch, dirs):
    host = launch("-c", "print(1)", env={"A": "mcp-desk-secret-0123456789ab"})
    out, err = host.communicate()
    assert (host.returncode, out) == (3, b"") and b"Enter it again" in err
    assert [entry.status for entry in recorded(dirs)] == ["error"]


@pytest.mark.parametrize("fault", ["damaged", "newer", "locked"])
def test_the_server_works_when_recording_fails_and_the_gap_is_marked(launch, dirs, fault):
    launch("-c", "").communicate()
    path = dirs.data / "traffic.db"
    healthy = path.read_bytes()
    with closing(sqlite3.connect(path, isolation_level=None)) as other:
        if fault == "damaged":
            path.write_bytes(b"rubbish" * 1000)
        else:
            other.execute("BEGIN IMMEDIATE" if fault == "locked" else "PRAGMA user_version = 99")
        host = launch("-c", CAT)
        assert (*host.communicate(b"x\n"), host.returncode) == (b"x\n", b"", 0)
    path.write_bytes(healthy)
    launch("-c", "").communicate()
    assert any(b"could not be recorded" in entry.head for entry in recorded(dirs))


def test_the_server_works_without_a_data_folder(launch, dirs):
    dirs.data.write_text("a file is in its place")
    host = launch("-c", CAT)
    assert (*host.communicate(b"x\n"), host.returncode) == (b"x\n", b"", 0)


def test_old_traffic_goes_although_no_window_opens(launch, dirs):
    launch("-c", "print('old')").communicate()
    with closing(sqlite3.connect(dirs.data / "traffic.db")) as store, store:
        store.execute("UPDATE entries SET time = time - 15 * 86400")
    launch("-c", "print('new')").communicate()
    assert [entry.head.strip() for entry in recorded(dirs) if entry.kind == "stdout"] == [b"new"]


def test_bytes_without_a_line_end_are_not_held_back_and_are_recorded_as_one_line(launch, dirs):
    host = launch("-c", CAT)
    for piece in (b'{"jsonrpc":"2.0",', b'"method":"note"}', b"\nPassword: "):
        host.write(piece)
        assert host.stdout.read(len(piece)) == piece
    assert host.communicate() == (b"", b"")
    heads = [entry.head for entry in recorded(dirs) if entry.kind != "event"]
    assert sorted(heads) == [b"Password: "] * 2 + [b'{"jsonrpc":"2.0","method":"note"}'] * 2


def test_a_restart_in_the_middle_of_a_line_gives_the_new_server_all_of_it(launch, dirs):
    host = launch("-c", CAT)
    host.write(b"first ")
    assert host.stdout.read(6) == b"first "
    eventually(lambda: request_restart(dirs, "demo"))
    assert host.stdout.readline() == b"\n"
    host.write(b"second\n")
    assert host.stdout.readline() == b"first second\n"


@posix_only
@pytest.mark.parametrize("variable", ["PYTHONHOME", "PYTHONPATH"])
def test_a_servers_python_settings_reach_it_and_spare_the_launcher(launch, dirs, tmp_path, variable):
    (tmp_path / "json.py").write_text("raise SystemExit(9)")
    env = {variable: str(tmp_path), "A": conceal("value", Keychain(dirs))}
    host = launch("-c", f'sleep 60 & echo $!; echo "${variable} $A"; wait', command="sh", env=env)
    pid = host.read()
    assert host.stdout.readline() == f"{tmp_path} value\n".encode()
    host.kill()
    eventually(lambda: gone(pid))


def test_a_keychain_out_of_reach_says_so_and_starts_nothing(launch, dirs):
    reference = "mcp-desk-secret-0123456789ab"
    with Document(dirs.data / "secrets.json", 1).edit() as content:
        content["secrets"] = {reference: {"id": "a", "parts": 1}}
    host = launch("-c", "print(1)", env={"A": reference})
    out, err = host.communicate()
    assert (host.returncode, out) == (4, b"") and b"cannot be reached" in err
