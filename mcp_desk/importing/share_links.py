"""Writing the install link of each host that has one, from an entry in that host's dialect."""

from base64 import b64encode
from collections.abc import Callable
lazy from urllib.parse import quote, urlencode

from mcp_desk.base import exact_json
from mcp_desk.base.errors import UsageError
from mcp_desk.base.exact_json import JsonObject
from mcp_desk.base.wording import listing

_GOOSE_STARTS = ("npx", "uvx", "docker", "jbang")


def _with_config(start: str, *, encoded: bool) -> Callable[[str, JsonObject], str]:
    def link(name: str, entry: JsonObject) -> str:
        config = exact_json.dumps(entry)
        query = {"name": name, "config": b64encode(config.encode()).decode() if encoded else config}
        return f"{start}?{urlencode(query, quote_via=quote)}"

    return link


def _vscode(name: str, entry: JsonObject) -> str:
    return f"vscode:mcp/install?{quote(exact_json.dumps({'name': name} | entry), safe='')}"


def _goose(name: str, entry: JsonObject) -> str:
    if "cmd" in entry and entry["cmd"] not in _GOOSE_STARTS:
        raise UsageError(f"A Goose link can start only {listing(_GOOSE_STARTS, 'or')}. Share a snippet instead.")
    if "cwd" in entry:
        raise UsageError("A Goose link cannot name the folder that a server starts in. Share a snippet instead.")
    if "cmd" in entry:
        query = [("cmd", entry["cmd"]), *(("arg", arg) for arg in entry["args"])]
    else:
        query = [("url", entry["uri"]), ("type", entry["type"])]
    variables = dict.fromkeys(entry.get("env_keys", ()), "") | entry.get("envs", {})
    query += (("env", f"{key}={value}") for key, value in variables.items())
    query += (("header", f"{key}={value}") for key, value in entry.get("headers", {}).items())
    query += (("id", name), ("name", name), ("description", name))
    return f"goose://extension?{urlencode(query, quote_via=quote)}"


LINKS: dict[str, Callable[[str, JsonObject], str]] = {
    "cursor": _with_config("cursor://anysphere.cursor-deeplink/mcp/install", encoded=True),
    "vscode": _vscode,
    "kiro": _with_config("https://kiro.dev/launch/mcp/add", encoded=False),
    "goose": _goose,
    "lm-studio": _with_config("lmstudio://add_mcp", encoded=True),
}
"""By the host's ID."""
