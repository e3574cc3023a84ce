"""A server with one of the ailments that Doctor names. It needs only the standard library, and any Python 3."""

import json
import os
import sys
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

AILMENT, *REST = sys.argv[1:] or [""]


def answer(message):
    method, error = message.get("method"), {"code": -32601, "message": "Method not found"}
    tools = [{"name": "tell", "description": "Tells of a caf\u00e9", "inputSchema": {"type": "object"}}]
    greeting = {"capabilities": {"tools": {}}, "serverInfo": {"name": "ailing", "version": "1"}}
    results = {"tools/list": {"tools": tools}}
    if AILMENT == "stateless":
        results["server/discover"] = {**greeting, "supportedVersions": ["2026-07-28"]}
        more = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
        results = {key: {**result, **more} for key, result in results.items()}
    else:
        results["initialize"] = {**greeting, "protocolVersion": "2025-06-18"}
    if AILMENT == "dies-listing" and method == "tools/list":
        sys.exit("the list is on fire")
    if AILMENT == "no-list":
        results, error = {"initialize": results["initialize"]}, {"code": -32603, "message": "No list today"}
    outcome = {"result": results[method]} if method in results else {"error": error}
    text = json.dumps({"jsonrpc": "2.0", "id": message["id"], **outcome}, ensure_ascii=False)
    return text.encode("cp1252" if AILMENT == "code-page" and not os.environ.get("PYTHONUTF8") else "utf-8")


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        body = answer(message) if "id" in message else b""
        self.send_response(200 if body else 202)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


if os.environ.get("REPORT"):
    with open(os.environ["REPORT"], "w", encoding="utf-8") as report:  # noqa: PTH123
        json.dump({"env": dict(os.environ), "cwd": os.path.realpath("."), "args": REST, "pid": os.getpid()}, report)
if AILMENT == "needs":
    print("Starting with", os.environ[REST[0]], file=sys.stderr)
if AILMENT == "reads":
    open(REST[0]).close()  # noqa: PTH123
if AILMENT == "imports":
    __import__(REST[0])
if AILMENT == "prints":
    print("Server started!", flush=True)
if AILMENT == "sleeps":
    time.sleep(float(REST[0]))
if AILMENT == "fails":
    sys.exit(" ".join(REST) or 0)
if "http" in sys.argv:
    web = HTTPServer(("127.0.0.1", 0), Handler)
    print(f"Listening on http://127.0.0.1:{web.server_port}/mcp", file=sys.stderr, flush=True)
    web.serve_forever()
for line in sys.stdin:
    if "id" in (request := json.loads(line)):
        sys.stdout.buffer.write(answer(request) + b"\n")
        sys.stdout.buffer.flush()
