"""The host's end of a launcher, and what the launcher has recorded."""

import json
import subprocess
import time

from mcp_desk.traffic.database import Database
from mcp_desk.traffic.reader import Reader

CAT = "import os\nwhile data := os.read(0, 9999):\n while data: data = data[os.write(1, data):]"


class Host(subprocess.Popen):
    def write(self, data):
        self.stdin.write(data)
        self.stdin.flush()

    def send(self, method, id_=None, **params):
        message = {"jsonrpc": "2.0", "method": method, "params": params} | ({} if id_ is None else {"id": id_})
        self.write(json.dumps(message).encode() + b"\n")

    def read(self):
        return json.loads(self.stdout.readline())

    def ask(self, method, id_=99, **params):
        self.send(method, id_, **params)
        reply = self.read()
        assert reply.get("id") == id_, reply
        return reply

    def shake_hands(self):
        self.ask("initialize", 1, protocolVersion="2025-11-25")
        self.send("notifications/initialized")
        self.ask("ping", 2)


def recorded(dirs):
    database = Database(dirs.data / "traffic.db")
    try:
        reader = Reader(database)
        return reader.entries(range(1, last + 1)) if (last := reader.last_id()) else []
    finally:
        database.close()


def eventually(condition):
    deadline = time.monotonic() + 20
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return value
