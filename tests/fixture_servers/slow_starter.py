"""A server that starts slowly, then treats `server/discover` as one of the kinds of real server does.

slow_starter.py KIND SECONDS
"""

import json
import sys
import time

KIND = sys.argv[1]
OFFERS = {"answers-both": ["2026-07-28"], "locks": ["2026-07-28"], "locks-oddly": ["2026-07-28", "2025-11-25"]}
REFUSES = {"unknown-method": -32601, "invalid-params": -32602}


def answer(method, probed):
    if method == "server/discover" and KIND in REFUSES:
        return {"error": {"code": REFUSES[KIND], "message": "No"}}
    if method == "server/discover":
        return {"result": {"supportedVersions": OFFERS[KIND], "capabilities": {}, "ttlMs": 0, "cacheScope": "public"}}
    if method == "initialize" and probed and KIND == "locks":
        data = {"supported": ["2026-07-28"], "requested": "2025-11-25"}
        return {"error": {"code": -32022, "message": "Unsupported", "data": data}}
    if method == "initialize" and probed and KIND == "locks-oddly":
        return {"error": {"code": 0, "message": "duplicate"}}
    if method == "initialize":
        info = {"name": KIND, "version": "1"}
        return {"result": {"protocolVersion": "2025-11-25", "capabilities": {}, "serverInfo": info}}
    return {"result": {"tools": []}}


time.sleep(float(sys.argv[2]))
probed = False
for line in sys.stdin:
    if "id" in (request := json.loads(line)):
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer(request["method"], probed)}), flush=True)
        probed |= request["method"] == "server/discover"
