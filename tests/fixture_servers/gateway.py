"""The quirky server behind HTTP on a loopback port, in threads of the test's own process.

Its style is "json" or "stream" (Streamable HTTP, by how it replies) or "sse" (the older transport).
"""

import json
import queue
import re
import select
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from uuid import uuid4

from mcp_desk.servers.server import Server

REPLY = re.compile(rb'"id": ?("[^"]*"|\d+)')
LISTENER = re.compile(rb'(?:subscriptionId|progressToken)": ("[^"]*"|\d+)')


@dataclass
class Seen:
    verb: str
    path: str
    headers: object
    body: bytes
    message: dict
    hung_up: bool = False

    @property
    def method(self):
        return self.message.get("method")


class Gateway:
    def __init__(self, style, *quirks, tls=None):
        self.style, self.quirks, self.tls = style, quirks, tls
        self.seen = []
        self.intercept = lambda seen: None
        """May give (status, headers, body) to answer with in the server's place."""
        self.port = 0
        self.start()

    @property
    def url(self):
        return f"{'https' if self.tls else 'http'}://127.0.0.1:{self.port}/mcp"

    def server(self, **fields):
        return Server("remote", **{"transport": "sse" if self.style == "sse" else "http", "url": self.url} | fields)

    def asked(self, method):
        return [seen for seen in self.seen if seen.method == method]

    def start(self):
        self.session, self.streams, self.general, self.sockets = uuid4().hex, {}, queue.Queue(), []
        command = [sys.executable, Path(__file__).with_name("quirky.py"), *self.quirks]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.http = ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        self.http.gateway, self.port = self, self.http.server_port
        self.http.handle_error = lambda *_: None  # clients hang up
        if self.tls:
            self.http.socket = self.tls.wrap_socket(self.http.socket, server_side=True)
        threading.Thread(target=self.http.serve_forever, args=(0.01,), daemon=True).start()
        threading.Thread(target=self.sort, args=(self.process, self.streams, self.general), daemon=True).start()

    def stop(self):
        self.http.shutdown()
        self.http.server_close()
        self.cut()
        self.process.kill()
        self.process.wait()

    def cut(self):
        for each in self.sockets:
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)

    def sort(self, process, streams, general):
        for line in process.stdout:
            is_reply = b'"method"' not in line[:40]
            found = (REPLY if is_reply else LISTENER).search(line[:400])
            streams.get(found and json.loads(found[1]), general).put((line.rstrip(), is_reply))


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_POST(self):
        self.gateway = gateway = self.server.gateway
        gateway.sockets.append(self.connection)
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        try:
            message = json.loads(body or "{}")
        except ValueError:
            message = None
        gateway.seen.append(seen := Seen(self.command, self.path, self.headers, body, message or {}))
        if answer := gateway.intercept(seen):
            self.answer(*answer)
        elif message is None:
            self.answer(400, {}, {"jsonrpc": "2.0", "id": None, "error": {"code": -32700, "message": "Parse error"}})
        elif gateway.style == "sse":
            self.old(seen)
        elif self.headers.get("mcp-session-id", gateway.session) != gateway.session:
            self.answer(404, {}, b"no such session")
        elif seen.verb == "GET":
            self.stream(seen, gateway.general)
        elif seen.method and "id" in message:
            self.request_of(seen)
        else:
            self.forward(seen)
            self.answer(202 if body else 200, {}, b"")

    do_GET = do_DELETE = do_CONNECT = do_POST

    def old(self, seen):
        if seen.verb == "GET":
            self.stream(seen, self.gateway.general, f"event: endpoint\ndata: /post?s={self.gateway.session}\n\n")
        elif seen.path == f"/post?s={self.gateway.session}":
            self.forward(seen)
            self.answer(202, {}, b"Accepted")
        else:
            self.answer(405 if seen.path == "/mcp" else 404, {}, b"")

    def request_of(self, seen):
        lines = self.gateway.streams[seen.message["id"]] = queue.Queue()
        self.forward(seen)
        session = {"Mcp-Session-Id": self.gateway.session} if seen.method == "initialize" else {}
        if self.gateway.style == "stream" or seen.method == "subscriptions/listen":
            self.stream(seen, lines, headers=session)
        else:
            for line, is_reply in self.lines(seen, lines):
                if is_reply:
                    return self.answer(200, {"Content-Type": "application/json"} | session, line)
        return None

    def forward(self, seen):
        if seen.body:
            self.gateway.process.stdin.write(seen.body + b"\n")
            self.gateway.process.stdin.flush()

    def lines(self, seen, lines):
        while not select.select([self.connection], [], [], 0)[0]:
            with suppress(queue.Empty):
                yield lines.get(timeout=0.01)
        seen.hung_up = self.close_connection = True

    def stream(self, seen, lines, first="", headers=None):
        self.head(200, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"} | (headers or {}))
        self.chunk(f": hello\n\n{first}".encode())
        for line, is_reply in self.lines(seen, lines):
            self.chunk(b"event: message\r\ndata: " + line + b"\r\n\r\n")
            if is_reply and seen.verb == "POST":
                return self.chunk(b"")
        return None

    def chunk(self, data):
        self.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))

    def answer(self, status, headers, body):
        if isinstance(body, dict):
            headers, body = {"Content-Type": "application/json"} | headers, json.dumps(body).encode()
        self.head(status, headers | {"Content-Length": len(body)})
        self.wfile.write(body)

    def head(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
