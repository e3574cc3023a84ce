"""A server: how to start it, or where to reach it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, get_args

from mcp_desk.base.errors import UsageError
from mcp_desk.base.exact_json import JsonObject

Transport = Literal["stdio", "http", "sse"]

REVISIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28")
FIRST_STATELESS = "2026-07-28"
LONGEST_LIMIT = 30 * 86400


@dataclass(frozen=True)
class Origin:
    """The registry entry that a server was added from."""

    registry: str
    name: str
    version: str
    way: str
    """The way to run it that was chosen, such as “npm package”."""
    document: JsonObject = field(compare=False, repr=False)
    """Its server.json. An update tells the user's answers and edits by how the server differs from it."""

    @classmethod
    def from_json(cls, stored: JsonObject) -> Origin:
        origin = cls(**stored)
        if list(map(type, vars(origin).values())) != [str, str, str, str, dict]:
            raise TypeError('the option "origin" has a value of the wrong kind')
        return origin


@dataclass(frozen=True)
class Options:
    """How MCP Desk and its launcher treat a server."""

    roots: tuple[str, ...] = ()
    """The folders that the server is given when it asks where it may work."""
    autostart: bool = False
    """Start it when the window opens."""
    restart_on_crash: bool = False
    restart_on_change: bool = False
    """Restart it when its source files change."""
    env_file: str = ""
    """NAME=value lines, read at each start. The server's own `env` wins over them."""
    start_limit: float = 180.0
    """Seconds. A first `npx` or `uvx` downloads the server."""
    call_limit: float = 120.0
    """Seconds that a call may go without an answer, progress or news of its task."""
    protocol: str = ""
    """One of `REVISIONS`; empty to find out."""
    client_id: str = ""
    """Of an OAuth client that was registered by hand. Its secret is in the keychain."""
    scopes: str = ""
    callback_port: int = 0
    """Of the loopback address that the browser returns to; 0 takes any."""
    client_credentials: bool = False
    """Sign in as the client itself, with no browser."""
    hidden_tools: tuple[str, ...] = ()
    """Those that the launcher neither lists to a host nor lets it call."""
    origin: Origin | None = None

    def check(self) -> None:
        if not all(0 < limit <= LONGEST_LIMIT for limit in (self.start_limit, self.call_limit)):
            raise UsageError("A time limit is a number of seconds above 0 and up to 30 days, such as 30 or 2.5.")
        if self.protocol not in ("", *REVISIONS):
            raise UsageError(f"“{self.protocol}” is no revision of MCP. Choose from {', '.join(REVISIONS)}.")
        if not 0 <= self.callback_port <= 65535:
            raise UsageError("The callback port is a number up to 65535.")
        if self.client_credentials and not self.client_id:
            raise UsageError("Signing in with client credentials needs a client ID.")

    def to_json(self) -> JsonObject:
        """What differs from the defaults."""
        changed = {key: value for key, value in vars(self).items() if value != getattr(Options, key)}
        if self.origin:
            changed["origin"] = dict(vars(self.origin))
        return {key: list(value) if isinstance(value, tuple) else value for key, value in changed.items()}

    @classmethod
    def from_json(cls, stored: JsonObject) -> Options:
        fields: JsonObject = {key: tuple(value) if isinstance(value, list) else value for key, value in stored.items()}
        origin = fields.pop("origin", None)
        options = cls(**fields, origin=None if origin is None else Origin.from_json(origin))
        for key, value in fields.items():
            items = value if isinstance(value, tuple) else ()
            kinds = (int, float) if isinstance(default := getattr(cls, key), float) else (type(default),)
            if type(value) not in kinds or not all(isinstance(item, str) for item in items):
                raise TypeError(f'the option "{key}" has a value of the wrong kind')
        return options


@dataclass(frozen=True)
class Server:
    """Text in any field but the name may hold the placeholders of `placeholders.py`. They are filled only at launch."""

    name: str
    command: str = ""
    args: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    cwd: str = ""
    transport: Transport = "stdio"
    url: str = ""
    headers: Mapping[str, str] = field(default_factory=dict)
    options: Options = Options()

    @property
    def remote(self) -> bool:
        return self.transport != "stdio"

    def check(self) -> None:
        """Raise `UsageError` if this could never be started or saved."""
        if not self.name.strip() or not self.name.isprintable():
            raise UsageError("Give the server a name of one line, such as “files”.")
        if self.remote and not self.url.lower().startswith(("http://", "https://", "${")):
            raise UsageError(f"“{self.url}” is not a web address. It should start with https:// or http://.")
        if not self.remote and not self.command.strip():
            raise UsageError("Give the command that starts the server, such as “npx -y some-server”.")
        for key in self.env:
            if not key or "=" in key or any(letter.isspace() for letter in key):
                raise UsageError(f"“{key}” cannot name an environment variable. Use a name such as API_KEY.")
        if "\0" in "".join((self.command, self.cwd, *self.args, *self.env, *self.env.values())):
            raise UsageError("A command, its folder and its environment cannot hold a NUL character. Remove it.")
        self.options.check()

    def to_json(self) -> JsonObject:
        """The fields that are set."""
        fields = vars(self) | {"args": list(self.args), "env": dict(self.env), "headers": dict(self.headers)}
        return {key: value for key, value in (fields | {"options": self.options.to_json()}).items() if value}

    @classmethod
    def from_json(cls, stored: JsonObject) -> Server:
        """The reverse of `to_json`. Raises `TypeError` for anything else."""
        args, env, headers = stored.get("args", []), stored.get("env", {}), stored.get("headers", {})
        if not (isinstance(args, list) and isinstance(env, dict) and isinstance(headers, dict)):
            raise TypeError('"args" must be a list, and "env" and "headers" objects')
        fields: JsonObject = stored | {"args": tuple(args), "options": Options.from_json(stored.get("options", {}))}
        server = cls(**fields)
        texts = (server.name, server.command, server.cwd, server.url, *args, *env.values(), *headers.values())
        if not all(isinstance(text, str) for text in texts):
            raise TypeError("every value must be text in quotes")
        if server.transport not in get_args(Transport):
            raise TypeError('"transport" must be stdio, http or sse')
        return server
