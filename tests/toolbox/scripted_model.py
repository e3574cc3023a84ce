"""Runs a command beside a stand-in for Anthropic's API on loopback, which calls one tool and repeats its result.

Usage: scripted_model.py TOOL ARGUMENTS_JSON COMMAND...
"""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TOOL, ARGUMENTS, *COMMAND = sys.argv[1:]


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        blocks = [
            block for each in request["messages"] if isinstance(each["content"], list) for block in each["content"]
        ]
        results = [block["content"] for block in blocks if block["type"] == "tool_result"]
        if results or TOOL not in [tool["name"] for tool in request.get("tools", ())]:
            block, stop = {"type": "text", "text": ""}, "end_turn"
            delta = {"type": "text_delta", "text": json.dumps(results)}
        else:
            block, stop = {"type": "tool_use", "id": "toolu_1", "name": TOOL, "input": {}}, "tool_use"
            delta = {"type": "input_json_delta", "partial_json": ARGUMENTS}
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": f"msg_{stop}", "type": "message", "role": "assistant", "model": request["model"]}
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for kind, fields in (
            ("message_start", {"message": {**message, "content": [], "usage": usage}}),
            ("content_block_start", {"index": 0, "content_block": block}),
            ("content_block_delta", {"index": 0, "delta": delta}),
            ("content_block_stop", {"index": 0}),
            ("message_delta", {"delta": {"stop_reason": stop}, "usage": usage}),
            ("message_stop", {}),
        ):
            self.wfile.write(f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n".encode())


with ThreadingHTTPServer(("127.0.0.1", 0), Model) as server:
    threading.Thread(target=server.serve_forever, daemon=True).start()
    env = {"ANTHROPIC_BASE_URL": f"http://127.0.0.1:{server.server_port}", "ANTHROPIC_API_KEY": "made-up"}
    env["ENABLE_TOOL_SEARCH"] = "false"  # or the tool is offered only after a search
    sys.exit(subprocess.call(COMMAND, env=os.environ | env))
