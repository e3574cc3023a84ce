"""An MCP Registry on loopback, with the read endpoints of the registry's OpenAPI document, and faults on request."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

OFFICIAL = "io.modelcontextprotocol.registry/official"


def listed(name, version="1.0.0", *, status="active", updated="2026-03-01T10:00:00Z", package=None, **fields):
    """One version of a server, as the registry answers it. It is an npm package unless `fields` say otherwise."""
    npm = {"registryType": "npm", "identifier": f"@example/{name.partition('/')[2]}".lower(), "version": version}
    packages = [npm | {"transport": {"type": "stdio"}} | (package or {})]
    server = {"name": name, "description": "Does things.", "version": version, "packages": packages} | fields
    official = {"status": status, "publishedAt": "2026-03-01T10:00:00Z", "updatedAt": updated, "isLatest": True}
    return {"server": server, "_meta": {OFFICIAL: official}}


def many(number):
    things = ["weather", "files", "postgres", "calendar", "browser", "tickets", "maps", "invoices", "notes", "mail"]
    key = {"name": "API_KEY", "description": "The key of your account", "isRequired": True, "isSecret": True}
    return [
        listed(
            f"io.github.maker{at // 3:05}/{things[at % 10]}-{at}",
            description=f"Lets a model search, read and change your {things[at * 7 % 10]}, with filters and paging.",
            repository={"url": f"https://code.example/maker{at // 3}/{at}", "source": "github"},
            package={"environmentVariables": [key]},
        )
        for at in range(number)
    ]


class FakeRegistry(ThreadingHTTPServer):
    def __init__(self, *entries):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.entries = list(entries)
        self.asked = []
        """The path and query of each request."""
        self.script = []
        """Answers to the next requests: a status, a body and headers; or None for the usual one."""
        self.open = threading.Event()
        """While it is clear, requests wait."""
        self.open.set()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.open.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """A client that has stopped listening."""

    def publish(self, entry):
        """A new version, or a new status of the same one."""
        name, version = entry["server"]["name"], entry["server"]["version"]
        self.entries = [e for e in self.entries if (e["server"]["name"], e["server"]["version"]) != (name, version)]
        for each in self.entries:
            each["_meta"][OFFICIAL]["isLatest"] &= each["server"]["name"] != name
        entry["_meta"][OFFICIAL]["updatedAt"] = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        self.entries.append(entry)

    def answer(self, path, query):
        match path.split("/")[1:]:
            case ["v0.1", "servers"]:
                return 200, self._list(query)
            case ["v0.1", "servers", name, "versions", version]:
                for each in self._chosen({"version": unquote(version)}):
                    if each["server"]["name"] == unquote(name):
                        return 200, each
        return 404, {"error": "Server not found"}

    def _chosen(self, query):
        version, since = query.get("version"), query.get("updated_since", "")
        for each in self.entries:
            server, official = each["server"], each["_meta"][OFFICIAL]
            if (
                (official["isLatest"] if version == "latest" else version in (None, server["version"]))
                and query.get("search", "").lower() in server["name"].lower()
                and official["updatedAt"] >= since
                and (official["status"] != "deleted" or since or query.get("include_deleted") == "true")
            ):
                yield each

    def _list(self, query):
        def key(each):
            return f"{each['server']['name']}:{each['server']['version']}"

        rest = sorted((each for each in self._chosen(query) if key(each) > query.get("cursor", "")), key=key)
        page = rest[: min(int(query.get("limit", 30)), 100)]
        cursor = {"nextCursor": key(page[-1])} if len(rest) > len(page) else {}
        return {"servers": page, "metadata": {"count": len(page)} | cursor}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        registry, url = self.server, urlsplit(self.path)
        registry.asked.append((url.path, query := dict(parse_qsl(url.query))))
        registry.open.wait(60)
        status, body, *headers = (registry.script and registry.script.pop(0)) or registry.answer(url.path, query)
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in ({"Content-Type": "application/json", "Content-Length": len(body)} | dict(*headers)).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
