"""Messages to start from in the raw console, each as the server's revision of MCP wants it."""

from mcp_desk import __version__
from mcp_desk.base import exact_json
from mcp_desk.base.exact_json import JsonObject
from mcp_desk.client.connection import Connection
from mcp_desk.client.offers import Shelf
from mcp_desk.servers.server import FIRST_STATELESS, REVISIONS


def templates(connection: Connection, number: int) -> dict[str, str]:
    """Text by title. Requests have the id `raw-NUMBER`."""
    version = connection.version or connection.server.options.protocol or REVISIONS[-2]
    client = {"name": "mcp-desk", "version": __version__}

    def first(shelf: Shelf) -> str:
        return next((offer.key for offer in connection.catalog.listing(shelf).offers), "")

    requests: dict[str, JsonObject] = {
        "tools/list": {},
        "tools/call": {"name": first("tools"), "arguments": {}},
        "resources/list": {},
        "resources/templates/list": {},
        "resources/read": {"uri": first("resources")},
        "prompts/list": {},
        "prompts/get": {"name": first("prompts"), "arguments": {}},
        "completion/complete": {
            "ref": {"type": "ref/prompt", "name": first("prompts")},
            "argument": {"name": "", "value": ""},
        },
    }
    every: JsonObject = {}
    if version >= FIRST_STATELESS:
        requests |= {"server/discover": {}, "subscriptions/listen": {"notifications": {"toolsListChanged": True}}}
        meta = {"protocolVersion": version, "clientInfo": client, "clientCapabilities": {}}
        every = {"_meta": {f"io.modelcontextprotocol/{key}": value for key, value in meta.items()}}
    else:
        requests |= {
            "ping": {},
            "logging/setLevel": {"level": "debug"},
            "resources/subscribe": {"uri": first("resources")},
            "initialize": {"protocolVersion": version, "capabilities": {}, "clientInfo": client},
        }

    def request(method: str, params: JsonObject) -> JsonObject:
        return {"jsonrpc": "2.0", "id": f"raw-{number}", "method": method, "params": params | every}

    messages = {method: request(method, params) for method, params in requests.items()} | {
        "notifications/cancelled": {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}},
        "An unknown method": request("no/such-method", {}),
    }
    texts = {title: exact_json.dumps(message, indent=2) for title, message in messages.items()}
    return texts | {"Broken JSON": f'{{"jsonrpc": "2.0", "id": "raw-{number}", "method": '}
