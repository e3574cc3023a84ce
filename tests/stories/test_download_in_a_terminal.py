import json
import os
import signal
import subprocess
import sys
from select import select

from tests.fixture_servers.stalling import Stalling
from tests.support import posix_only


@posix_only
def test_a_terminal_sees_how_much_has_come_and_an_interrupt_leaves_nothing(dirs):
    ours, theirs = os.openpty()
    with Stalling(300_000, 900_000) as web:
        command = [
            sys.executable,
            "-m",
            "mcp_desk",
            "import",
            json.dumps({"name": "a.b/box", "packages": [web.package]}),
        ]
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=theirs) as running:
            seen = b""
            while b"300 kB of 900 kB" not in seen and running.poll() is None and select([ours], [], [], 30)[0]:
                seen += os.read(ours, 4096)
            running.send_signal(signal.SIGINT)
            while running.poll() is None:  # a full terminal would hold it up
                if select([ours], [], [], 0.1)[0]:
                    os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    assert b"300 kB of 900 kB" in seen
    assert running.returncode == 130
    assert not list(dirs.data.glob("bundles/*"))
