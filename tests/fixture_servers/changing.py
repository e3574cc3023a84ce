"""A server that lists the tools in a JSON file, and announces each change to that file.

changing.py FILE
"""

import json
import sys
import threading
import time
from pathlib import Path

FILE = Path(sys.argv[1])
WRITING = threading.Lock()


def send(**message):
    with WRITING:
        print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def announce(listed):
    while FILE.read_bytes() == listed:
        time.sleep(0.02)
    send(method="notifications/tools/list_changed")


for request in map(json.loads, sys.stdin):
    if request["method"] == "initialize":
        about = {"capabilities": {"tools": {"listChanged": True}}, "serverInfo": {"name": "changing", "version": "1"}}
        send(id=request["id"], result={"protocolVersion": "2025-06-18", **about})
    elif request["method"] == "tools/list":
        send(id=request["id"], result={"tools": json.loads(listed := FILE.read_bytes())})
        threading.Thread(target=announce, args=(listed,), daemon=True).start()
    elif "id" in request:
        send(id=request["id"], error={"code": -32601, "message": "Method not found"})
