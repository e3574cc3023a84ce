"""An MCP server behind OAuth, with its authorization server, on a loopback port of the test's own process."""

import base64
import hashlib
import json
import secrets
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from mcp_desk.servers.server import Options, Server

TOOLS = [{"name": name, "inputSchema": {"type": "object"}} for name in ("whoami", "erase")]


class Guarded(ThreadingHTTPServer):
    """It is strict: resources and redirect addresses are compared exactly, and a refresh token works once."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.root = f"http://127.0.0.1:{self.server_port}"
        self.url = self.resource = f"{self.root}/mcp"
        self.realm = ""
        self.metadata = {}
        """Laid over the authorization server's."""
        self.lifetime = 3600
        self.refusals = {}
        """By the last word of a path: a status and a body."""
        self.user = "allows"
        """Or "denies", or "dawdles"."""
        self.before_refresh = lambda: None
        self.clients = {"by-hand": {"secret": "s3cret/of+the client", "redirect_uris": None}}
        self.codes, self.access, self.refresh, self.issued, self.requests = {}, {}, {}, [], []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def entry(self, name="notes", **options):
        return Server(name, transport="http", url=self.url, options=Options(**options))

    def asked(self, word):
        return [fields for path, fields, _ in self.requests if path.rpartition("/")[2] == word]

    def grants(self):
        return [fields["grant_type"] for fields in self.asked("token")]

    def mint(self, kind):
        self.issued.append(f"{kind}-{secrets.token_hex(12)}")
        return self.issued[-1]


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self.serve(dict(parse_qsl(urlsplit(self.path).query)))

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        self.serve(json.loads(body) if "json" in self.headers["Content-Type"] else dict(parse_qsl(body)))

    def serve(self, fields):
        it, path = self.server, urlsplit(self.path).path
        it.requests.append((path, fields, self.headers.get("Authorization")))
        routes = {
            "/mcp": self.mcp,
            "/.well-known/oauth-protected-resource": self.about_resource,
            f"/.well-known/oauth-authorization-server{it.realm}": self.about_issuer,
            **{f"{it.realm}/o/{word}": getattr(self, word) for word in ("register", "go", "token", "revoke")},
        }
        route = routes.get(path, lambda _: (404, {}))
        status, body, *headers = it.refusals.get(path.rpartition("/")[2]) or route(fields)
        content = b"" if body is None else json.dumps(body).encode()
        self.send_response(status)
        for name, value in [("Content-Type", "application/json"), ("Content-Length", len(content)), *headers]:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def about_resource(self, _):
        it = self.server
        return 200, {"resource": it.resource, "authorization_servers": [it.root + it.realm]}

    def about_issuer(self, _):
        issuer = self.server.root + self.server.realm
        return 200, {
            "issuer": issuer,
            "authorization_endpoint": f"{issuer}/o/go",
            "token_endpoint": f"{issuer}/o/token",
            "registration_endpoint": f"{issuer}/o/register",
            "revocation_endpoint": f"{issuer}/o/revoke",
            "code_challenge_methods_supported": ["S256"],
            "token_endpoint_auth_methods_supported": ["client_secret_basic"],
        } | self.server.metadata

    def register(self, fields):
        client_id, secret = secrets.token_hex(4), self.server.mint("secret")
        self.server.clients[client_id] = {"secret": secret, "redirect_uris": fields["redirect_uris"]}
        return 201, fields | {"client_id": client_id, "client_secret": secret}

    def go(self, fields):
        it = self.server
        allowed = it.clients[fields["client_id"]]["redirect_uris"]
        if it.user == "dawdles" or (allowed and fields["redirect_uri"] not in allowed):
            return 200, "Who are you?"
        if it.user == "denies":
            answer = {"error": "access_denied", "error_description": "Your admin has not approved this app"}
        else:
            answer = {"code": it.mint("code")}
            it.codes[answer["code"]] = fields
        return 302, None, ("Location", f"{fields['redirect_uri']}?{urlencode(answer | {'state': fields['state']})}")

    def token(self, fields):
        it = self.server
        pair = base64.b64decode(self.headers.get("Authorization", "").removeprefix("Basic ")).decode()
        client_id, _, secret = map(unquote, pair.partition(":"))
        if it.clients.get(client_id, {}).get("secret") != secret:
            return 401, {"error": "invalid_client", "error_description": "Unknown client or wrong secret"}
        if fields["resource"] != it.resource:
            return 400, {"error": "invalid_target"}
        grant = fields
        if fields["grant_type"] == "refresh_token":
            it.before_refresh()
            grant = it.refresh.pop(fields["refresh_token"], None)
        elif fields["grant_type"] == "authorization_code":
            grant = it.codes.pop(fields["code"])
            proof = base64.urlsafe_b64encode(hashlib.sha256(fields["code_verifier"].encode()).digest())
            grant = grant if proof.decode().rstrip("=") == grant["code_challenge"] else None
        if grant is None:
            return 400, {"error": "invalid_grant", "error_description": "That grant is used up"}
        tokens = {"access_token": it.mint("access"), "token_type": "Bearer", "expires_in": it.lifetime}
        it.access[tokens["access_token"]] = grant.get("scope", "").split(), time.time() + it.lifetime
        if fields["grant_type"] != "client_credentials":
            tokens["refresh_token"] = it.mint("refresh")
            it.refresh[tokens["refresh_token"]] = grant
        return 200, tokens

    def revoke(self, fields):
        self.server.refresh.pop(fields["token"], None)
        return 200, {}

    def mcp(self, message):
        token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        scopes, expires = self.server.access.get(token, ((), 0))
        where = f'resource_metadata="{self.server.root}/.well-known/oauth-protected-resource"'
        if expires < time.time():
            return 401, {}, ("WWW-Authenticate", f'Bearer scope="notes:read", {where}')
        if message.get("params", {}).get("name") == "erase" and "notes:write" not in scopes:
            return 403, {}, ("WWW-Authenticate", f'Bearer error="insufficient_scope", scope="notes:write", {where}')
        if "id" not in message:
            return 202 if message else 405, None
        about = {"name": "guarded", "version": "1"}
        result = {
            "initialize": {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": about},
            "tools/list": {"tools": TOOLS},
            "tools/call": {"content": [{"type": "text", "text": f"You may {' '.join(scopes)}"}]},
        }.get(message["method"])
        reply = {"result": result} if result else {"error": {"code": -32601, "message": "No such method"}}
        return 200, {"jsonrpc": "2.0", "id": message["id"], **reply}
