"""How a server was started or reached, and what it says of itself, as lines with every secret masked."""

from collections.abc import Iterator, Mapping

from mcp_desk.base import exact_json
from mcp_desk.base.dirs import Dirs
from mcp_desk.base.exact_json import Json
from mcp_desk.base.wording import one_line, printable
from mcp_desk.client.connection import Connection
from mcp_desk.servers.commandline import join
from mcp_desk.servers.secrets import looks_secret
from mcp_desk.traffic.redact import MASK
from mcp_desk.ui.process.colours import Line, in_one_colour

_TRANSPORTS = {"http": "Streamable HTTP", "sse": "HTTP with SSE"}
_LONGEST = 100_000


def details(connection: Connection, dirs: Dirs) -> list[Line]:
    server, launch, mask = connection.server, connection.launch, connection.redactor.text
    if server.remote:
        sections = {
            "Address": _text(mask(server.url)),
            "Transport": _text(_TRANSPORTS[server.transport]),
            "Header names": _text("\n".join(server.headers)),
        }
    else:
        words = (launch.program, *launch.args) if launch else (server.command, *server.args)
        sections = {
            "Command": _text(join([mask(word) for word in words], dirs.system)),
            "Folder": _text(mask(str(launch.cwd) if launch else server.cwd or str(dirs.home))),
        }
    sections |= _greeting(connection)
    if not server.remote:
        env = launch.env if launch else server.env
        own = {name.upper() if dirs.system == "windows" and launch else name for name in server.env}
        sections["Its own variables"] = list(_variables({k: v for k, v in env.items() if k in own}, connection))
        sections["Other variables"] = list(_variables({k: env[k] for k in sorted(env) if k not in own}, connection))
    parts = ([Line(""), in_one_colour(title, "muted"), *body] for title, body in sections.items() if body)
    return [line for part in parts for line in part][1:]


def _greeting(connection: Connection) -> dict[str, list[Line]]:
    greeting = connection.greeting
    meta, capabilities = greeting.get("_meta"), greeting.get("capabilities")
    about = greeting.get("serverInfo") or (isinstance(meta, dict) and meta.get("io.modelcontextprotocol/serverInfo"))
    names = [about.get("name"), about.get("version")] if isinstance(about, dict) else []
    able = capabilities.items() if isinstance(capabilities, dict) else ()
    texts = {
        "Server": " ".join(_spelled(name) for name in names if name is not None),
        "Protocol": connection.version and f"MCP {connection.version}",
        "Capabilities": "\n".join(f"{name}{_features(features)}" for name, features in able),
        "Instructions": _spelled(greeting.get("instructions") or ""),
    }
    return {title: _text(connection.redactor.text(text)) for title, text in texts.items()}


def _features(features: Json) -> str:
    if not isinstance(features, dict):
        return f": {_spelled(features)}"
    each = (name if value in (True, {}) else f"{name}: {_spelled(value)}" for name, value in features.items())
    return f" ({', '.join(each)})" if features else ""


def _spelled(value: Json) -> str:
    return value if isinstance(value, str) else exact_json.dumps(value)


def _text(text: str) -> list[Line]:
    shown = text if len(text) <= _LONGEST else f"{text[:_LONGEST]}… The traffic log has all of it."
    return [Line(line) for line in printable(shown).strip("\n").split("\n")] if text else []


def _variables(env: Mapping[str, str], connection: Connection) -> Iterator[Line]:
    for name, value in env.items():
        masked = connection.redactor.text(value)
        shown = MASK if masked == value and looks_secret(name, value) else masked
        name = one_line(name)
        yield Line(f"{name}={printable(shown)}".replace("\n", "\\n"), ((0, len(name), "accent"),))
