"""Stand-in hosts and their servers, as real processes that a test starts and clears up after."""

import json
import subprocess
import sys
from contextlib import suppress

import psutil

from mcp_desk.servers.server import Server

_HOST = """import json, subprocess, sys
child = subprocess.Popen(json.loads(sys.argv[1]), stdin=subprocess.PIPE, stdout=subprocess.PIPE)
print(child.pid, child.stdout.readline().decode().strip(), flush=True)
sys.stdin.read()
"""
_SERVER = """import signal, subprocess, sys, time
if "stubborn" in sys.argv:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # which its child inherits
else:
    signal.signal(signal.SIGTERM, lambda *_: (open(__file__ + ".asked", "w").close(), sys.exit()))
print(subprocess.Popen([sys.executable, "-c", "import time; time.sleep(90)"]).pid, flush=True)
time.sleep(90)
"""


class Strangers:
    def __init__(self, folder):
        self.folder = folder
        self._started, self._hosts = [], []

    def server(self, name, *args):
        """It has one child, and outlives its stdin."""
        (script := self.folder / f"{name}.py").write_text(_SERVER)
        return Server(name, sys.executable, (str(script), *args))

    def run(self, host, server):
        """The host's process, then the pids of the server and of its child."""
        (script := self.folder / host).write_text(_HOST)
        command = [sys.executable, str(script), json.dumps([server.command, *server.args])]
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=self.folder)
        pids = [int(word) for word in process.stdout.readline().split()]
        self._started += map(psutil.Process, [process.pid, *pids])
        self._hosts.append(process)  # a host ends when its stdin is collected
        return process, *pids

    def orphan(self, server):
        host, *pids = self.run("cursor", server)
        host.communicate()
        return pids

    def close(self):
        for process in self._started:
            with suppress(psutil.Error):
                process.kill()
