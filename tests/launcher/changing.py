"""A server of both eras whose behaviour is a JSON file, read once at its start. `told` lists all it has been sent."""

import json
import os
import sys
import time
from pathlib import Path

VERSION = json.loads(Path(sys.argv[1]).read_text())
SUBSCRIPTION = "io.modelcontextprotocol/subscriptionId"


def send(**members):
    print(json.dumps({"jsonrpc": "2.0", **members}), flush=True)


if VERSION.get("crash"):
    sys.exit("SyntaxError: bad edit")
while "gate" in VERSION and not Path(VERSION["gate"]).exists():
    time.sleep(0.01)
told, listens = [], []
for line in sys.stdin:
    told.append(message := json.loads(line))
    method, params = message.get("method"), message.get("params", {})
    if method is None or "id" not in message or params.get("name") == "hang":
        continue
    result = {}
    if method == "initialize":
        if VERSION.get("refuse") or [each.get("method") for each in told].count(method) > 1:
            send(id=message["id"], error={"code": -32600, "message": "no handshake"})
            continue
        result = {"capabilities": {"tools": {}, "resources": {}}}
    elif method == "subscriptions/listen":
        listens.append(message["id"])
        send(method="notifications/subscriptions/acknowledged", params={"_meta": {SUBSCRIPTION: message["id"]}})
        continue
    elif method == "tools/list":
        result = {"tools": [{"name": name} for name in VERSION.get("tools", [])]}
    elif params.get("name") == "half":
        send(id=0, method="roots/list")
        print('{"jsonrpc": "2.0", "id"', end="", flush=True)
        continue
    elif params.get("name") == "exit":
        sys.exit(7)
    elif method == "tools/call":
        result = {"told": told[:-1], "pid": os.getpid()}
    send(id=message["id"], result=result)
for each in listens:
    send(id=each, result={"resultType": "complete"})
