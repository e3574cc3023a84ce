"""A starter behind a real `mcp-desk serve`, and the loopback web server that stands in for its service."""

import json
import re
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

from mcp_desk.base.dirs import resource

HANG_UP = (0, None)


class Served:
    def __init__(self, portal, client, log):
        self.portal, self.client, self.log = portal, client, log

    def tools(self):
        return {tool.name: tool for tool in self.portal.call(self.client.list_tools).tools}

    def start(self, name, progress=None, **arguments):
        return self.portal.start_task_soon(lambda: self.client.call_tool(name, arguments, progress_callback=progress))

    def call(self, name, **arguments):
        result = self.start(name, **arguments).result(30)
        assert not result.is_error, result.content
        return result

    def error(self, name, **arguments):
        result = self.start(name, **arguments).result(30)
        assert result.is_error, result.content
        return result.content[0].text


@contextmanager
def serve(starter, home, **variables):
    """Slow to start, so most tests share one. It inherits no variable that could name a real account or a proxy."""
    homes = ["HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "WIN_PD_OVERRIDE_LOCAL_APPDATA", "MCP_DESK_HOME"]
    env = dict.fromkeys(homes, str(home)) | {"PYTHONDONTWRITEBYTECODE": "1", "NO_PROXY": "*"} | variables
    args = ["-m", "mcp_desk", "serve", str(resource("starters", starter))]
    log = home / "stderr.txt"
    with log.open("a") as stderr, start_blocking_portal() as portal:
        transport = stdio_client(StdioServerParameters(command=sys.executable, args=args, env=env, cwd=home), stderr)
        with portal.wrap_async_context_manager(Client(transport)) as client:
            yield Served(portal, client, log)


@contextmanager
def web_server(answer, tls=None):
    """Yields its host and port. `answer(path, headers, body)` gives a status with JSON or bytes, or HANG_UP."""

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, body = answer(f"{self.command} {self.path}", self.headers, json.loads(sent) if sent else None)
            if status:
                content = body if isinstance(body, bytes) else json.dumps(body, ensure_ascii=False).encode()
                self.send_response(status)
                self.send_header("Content-Type", "text/html" if isinstance(body, bytes) else "application/json")
                self.send_header("Content-Length", str(len(content)))
                self.end_headers()
                self.wfile.write(content)

        do_GET = do_POST = respond

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def check_is_a_model(starter, tools):
    """Names are kebab-case, every field is described, and the README lists the tools and variables that exist."""
    for name, tool in tools.items():
        assert re.fullmatch(r"[a-z]+(-[a-z]+)*", name)
        assert tool.description and tool.title and tool.annotations.open_world_hint
        for schema in (tool.input_schema, tool.output_schema):
            for shape in (schema, *schema.get("$defs", {}).values()):
                assert [field for field, about in shape["properties"].items() if not about.get("description")] == []

    folder = resource("starters", starter)
    readme = (folder / "README.md").read_text(encoding="utf-8")
    source = "".join(file.read_text(encoding="utf-8") for file in folder.glob("*.py"))
    assert set(re.findall(r"^\| `([a-z-]+)` \|", readme, re.M)) == set(tools)
    assert set(re.findall(r"^\| `([A-Z_]+)` \|", readme, re.M)) == set(re.findall(r'"(V[A-Z]+_[A-Z_]+)"', source))
