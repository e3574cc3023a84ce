"""Faults of our own, with a secret planted wherever one can be."""

import json
import subprocess
import sys

import pytest

from mcp_desk.base.fault_log import LIMIT
from mcp_desk.servers.keychain import Keychain
from mcp_desk.servers.server import Server
from mcp_desk.servers.vault import conceal

FAULTY = """
import asyncio, logging, os, sys, threading
from mcp_desk.__main__ import main
from mcp_desk.base.tasks import spawn
from mcp_desk.cli.commands import list as command
from mcp_desk.servers.keychain import Keychain

def run(desk, options):
    keychain = Keychain(desk.dirs)
    everything = f"{desk.servers()} {[*map(keychain.get, keychain.stored())]} {os.environ['PLAIN']} planted-here"
    assert everything.count("planted") >= 9

    def fail(kind):
        raise kind(everything)

    async def later(kind):
        fail(kind)

    async def tasks():
        asyncio.get_running_loop().create_task(later(IndexError), name=everything)
        await asyncio.wait([spawn(later(LookupError), everything)])

    class Doomed:
        def __del__(self):
            fail(BufferError)

    Doomed()
    thread = threading.Thread(target=fail, args=(KeyError,), name=everything)
    thread.start()
    thread.join()
    asyncio.run(tasks())
    logging.getLogger("library").error(everything)
    try:
        open("planted-path/file")
    except OSError as error:
        error.add_note(everything)
        raise ExceptionGroup(everything, [ValueError(everything)])

command.run = run
sys.argv[1:] = ["list"]
main()
"""


@pytest.fixture
def planted(desk, monkeypatch):
    kept = conceal("planted-keychain", Keychain(desk.dirs))
    desk.library.save(Server("planted-name", "node", ("--x", "planted-arg"), {"A": "planted-env", "B": kept}))
    url, headers = "https://me:planted-pw@api.example/planted-path?k=planted-query", {"X": "planted-header"}
    desk.library.save(Server("web", transport="http", url=url, headers=headers))
    desk.preferences.change(registry="https://registry.example/planted-token")
    for host_id, text in (("cursor", json.dumps({"mcpServers": {"a": {"command": "planted"}}})), ("vscode", "planted")):
        (path := desk.hosts.files.place(host_id).path).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    desk.faults.path.write_text("Traceback from before: planted-old\n")
    monkeypatch.setenv("PLAIN", "planted-variable")


def test_every_kind_of_fault_is_logged_and_no_secret_is(planted, desk, cli):
    done = subprocess.run([sys.executable, "-c", FAULTY], capture_output=True, encoding="utf-8")
    assert done.returncode == 70 and "Traceback" not in done.stderr
    assert f"(ExceptionGroup). It is logged in {desk.faults.path}." in done.stderr
    log = desk.faults.path.read_text().removeprefix("Traceback from before: planted-old\n")
    for kind in ("BufferError", "KeyError", "IndexError", "LookupError", "From ValueError", "NotFoundError: ENOENT"):
        assert kind in log
    report = cli("diagnostics").stdout
    for fact in ("Library: 2 servers", "Cursor: 1 server", "VS Code: the file is damaged", "in run.<locals>.fail"):
        assert fact in report
    assert "planted" not in log + report + done.stderr


def test_diagnostics_outlive_damaged_files(desk, cli):
    desk.dirs.data.mkdir()
    for name in ("servers", "settings", "secrets", "hosts"):
        (desk.dirs.data / f"{name}.json").write_text("planted")
    report = cli("diagnostics").stdout
    assert report.count("the file is damaged") == 4 and "planted" not in report


def test_the_log_is_bounded_and_keeps_the_latest(desk):
    for number in range(300):
        desk.faults.note(f"{'x' * 2000} {number}", None)
        desk.faults.note(f"{'x' * 2000} {number}", None)
    assert desk.faults.path.stat().st_size <= LIMIT
    assert [each[-3:] for each in desk.faults.latest(2)] == ["298", "299"]


def test_a_fault_that_cannot_be_written_is_still_in_the_diagnostics(desk):
    desk.faults.path.mkdir(parents=True)
    desk.faults.note("Saving", KeyError("planted"))
    assert desk.faults.latest(5)[0].endswith("Saving\nKeyError")
