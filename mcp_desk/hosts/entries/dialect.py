"""How a host spells a server, as data, and the translation each way."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple
lazy from urllib.parse import urlsplit

from mcp_desk.base.errors import UsageError
from mcp_desk.base.exact_json import Json, JsonObject
from mcp_desk.hosts.entries.shapes import NEEDS, Misshapen, Shape
from mcp_desk.hosts.formats.numbers import as_text
from mcp_desk.servers.placeholders import PLACEHOLDER
from mcp_desk.servers.server import Server, Transport

_LOCAL, _REMOTE = ("command", "args", "env", "cwd"), ("url", "headers")
_ENV_FILE = "envFile"


class Entry(NamedTuple):
    """One member of a host's server map."""

    raw: Json
    server: Server | None
    """None if it makes no sense as a server."""
    problem: str = ""
    """Why the host will not start it."""
    off: bool = False
    watched: bool = False
    """It goes through the launcher. `server` is what the launcher starts."""
    bridged: bool = False
    """`server` is our bridge to the library's remote server of this name."""
    repairable: bool = False
    """Its only problem is that it lacks our launcher or bridge as they are now."""


@dataclass(frozen=True, eq=False, repr=False)
class Dialect:
    """Only `keys` and `types` are needed."""

    keys: Mapping[str, str]
    """The host's key for each field of `Server` that it honours."""
    types: Mapping[Transport, str]
    """The transports that it has, each with the value to write under `type_key`, if any."""
    type_key: str = "type"
    other_types: tuple[str, ...] | None = None
    """If it refuses a type that it does not know: those it knows besides the ones in `types`."""
    needs_type: bool = False
    untyped: Literal["http", "sse", "either", ""] = "either"
    """What it takes a URL for when the type does not say. Empty if it refuses that."""
    shared_cwd: bool = True
    """If it honours a folder, it does so in a project's file too."""
    env_file: bool = False
    """Whether it reads a program's variables from the file that "envFile" names."""
    variable: str = ""
    """How it spells the environment variable NAME. Empty if it fills in none."""
    bare_variable: str = ""
    """A pattern for a second spelling, which we read and never write."""
    variable_keys: tuple[str, ...] | None = None
    """If it fills in variables only under some keys."""
    percent_variable: bool = False
    """On Windows it fills in %NAME% too."""
    passed_at: str = ""
    """The key of an entry that names further variables to pass on."""
    defaults: bool = False
    """Whether a variable can have a default, as in ${NAME:-default}."""
    builtins: Mapping[str, str] = field(default_factory=dict)
    """Its own placeholders, each with what it stands for: a key of `Place.meanings`."""
    private: str = ""
    """A pattern for its placeholders whose values only it knows."""
    ignored_env: str = ""
    """A pattern for the variables that it does not let an entry set."""
    off: tuple[str, bool] | None = None
    """The key and the value that switch an entry off."""
    needs_args: bool = False
    """It refuses a command that has no "args", even an empty list."""
    ignores: tuple[str, ...] = ()
    """Other hosts' keys that it is known to pass over."""
    variables_known: bool = True
    """False if it may fill in more than `variable` says."""
    tilde: bool | None = None
    """Whether it takes a leading ~ for the home folder. None if that is not known."""
    shape: Shape = field(default_factory=Shape)

    def is_server(self, raw: Json) -> bool:
        return not isinstance(raw, dict) or self.shape.is_server(raw)

    def read(self, name: str, raw: Json, meanings: Mapping[str, str]) -> Entry:
        if not isinstance(raw, dict):
            return Entry(raw, None, f"it must be {NEEDS[dict]}")
        try:
            server, problems = self._server(name, self.shape.plain(raw), meanings)
        except Misshapen as error:
            return Entry(raw, None, str(error))
        return Entry(raw, server, "; ".join(problems), self.is_off(raw))

    def is_off(self, raw: JsonObject) -> bool:
        return self.off is not None and raw.get(self.off[0]) is self.off[1]

    def command_of(self, raw: JsonObject) -> list[str]:
        """The program and its arguments as the file spells them, placeholders included."""
        plain = self.shape.plain(raw)
        return [plain[self.keys["command"]], *plain.get("args", ())]

    def with_command(self, raw: JsonObject, command: str, args: Sequence[str]) -> JsonObject:
        """The entry as it is in the file, with nothing changed but these."""
        return self.shape.with_command(raw, self.keys["command"], command, list(args))

    def write(self, server: Server, old: Entry | None, meanings: Mapping[str, str]) -> JsonObject:
        """The entry for a server. Of the `old` one it keeps the order, unknown keys and the host's own placeholders."""
        before = old.raw if old and isinstance(old.raw, dict) else {}
        entry = self._plain(before)
        spellings: dict[str, str] = {}
        for key in self._known:
            _each(entry.get(key), lambda text: spellings.setdefault(self._ours(text, meanings), text))
        if not (old and old.server and old.server.transport == server.transport and not old.problem):
            entry.pop(self.type_key, None)
            if kind := self.types[server.transport]:
                entry = {self.type_key: kind} | entry

        def theirs(text: str) -> str:
            return spellings[text] if spellings.get(text, text) != text else self._theirs(text)

        stored = server.to_json() | {"args": list(server.args)}
        for part in (*_LOCAL, *_REMOTE):
            key, wanted = self._key(part), part in (_REMOTE if server.remote else _LOCAL)
            if wanted and part in self.keys and part in stored:
                entry[key] = _each(stored[part], theirs)
            elif not wanted or (part in self.keys and entry.get(key) != {}):
                entry.pop(key, None)
        if path := self.honoured(server).options.env_file:
            entry[_ENV_FILE] = theirs(path)
        elif self.env_file and not (server.remote and old and old.server and old.server.remote):
            entry.pop(_ENV_FILE, None)
        return self.shape.own(entry, server.name, before)

    def expressible(self, server: Server) -> Server:
        """As much of a server as would come back from this host's file."""
        server = self.honoured(server)
        if any("{" in text or "$" in text for text in texts(server)):
            server = with_texts(server, lambda text: PLACEHOLDER.sub(_usual, self._ours(self._theirs(text), {})))
        return server if "cwd" in self.keys or not server.cwd else replace(server, cwd="")

    def honoured(self, server: Server) -> Server:
        """Without an environment file that this host would not read."""
        return server if self.env_file and not server.remote else with_env_file(server, "")

    def unknown_keys(self, raw: JsonObject) -> list[str]:
        return [key for key in self._plain(raw) if key not in (self.type_key, *self._known)]

    @cached_property
    def _known(self) -> list[str]:
        return [*self.keys.values(), *([_ENV_FILE] if self.env_file else [])]

    @cached_property
    def spellings(self) -> list[re.Pattern[str]]:
        """Of a variable, with its name as the first group."""
        patterns = (re.escape(self.variable).replace("NAME", r"([A-Za-z_]\w*)"), self.bare_variable)
        return [re.compile(pattern, re.ASCII) for pattern in patterns if pattern]

    def _plain(self, raw: JsonObject) -> JsonObject:
        """Of an entry that makes no sense nothing is kept, since any key of it may be what the host refuses."""
        with suppress(Misshapen):
            return dict(self.shape.plain(raw))
        return {}

    def _server(self, name: str, plain: JsonObject, meanings: Mapping[str, str]) -> tuple[Server, list[str]]:
        remote = self.keys["command"] not in plain and self._key("url") in plain
        fields: JsonObject = {}
        problems: list[str] = []
        for part in _REMOTE if remote else _LOCAL:
            if (key := self._key(part)) in plain and (remote or part in self.keys):
                kind = {"args": list, "env": dict, "headers": dict}.get(part, str)
                if (value := plain[key]) is None and kind is dict:  # as Zed has saved an empty one
                    continue
                if not isinstance(value, kind):
                    raise Misshapen(f'"{key}" must be {NEEDS[kind]}')
                items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
                if not all(isinstance(item, str) for item in items):
                    problems.append(f'every value in "{key}" must be text in quotes')
                fields[part] = _each(value, lambda text: self._ours(text, meanings))
        if not remote and not fields.get("command", "").strip():
            raise Misshapen(f'it has no "{self.keys["command"]}"')
        if self.env_file and not remote and (path := plain.get(_ENV_FILE)):
            if not isinstance(path, str):
                raise Misshapen(f'"{_ENV_FILE}" must be {NEEDS[str]}')
            fields["options"] = {"env_file": self._ours(path, meanings)}
        server = Server.from_json({"name": name, "transport": self._transport(plain) if remote else "stdio", **fields})
        try:
            server.check()
        except UsageError as error:
            raise Misshapen("its URL is not a web address" if remote else error.message.rstrip(".")) from None
        if server.transport not in self.types:
            problems.append("this host’s file takes no URL of this kind")
        elif self._mistyped(plain.get(self.type_key), server):
            problems.append(f'"{self.type_key}" must be "{self.types[server.transport] or "stdio"}"')
        return server, problems

    def _mistyped(self, kind: Json, server: Server) -> bool:
        if kind is None:
            return self.needs_type or (server.remote and not self.untyped)
        return self.other_types is not None and kind not in (self.types[server.transport], *self.other_types)

    def _key(self, part: str) -> str:
        return self.keys.get(part, part)

    def _transport(self, plain: JsonObject) -> Transport:
        kind = plain.get(self.type_key)
        if kind and not (kind == self.types.get("sse") == self.types.get("http")):
            return "sse" if kind == "sse" else "http"
        if self.untyped in ("http", "sse"):
            return self.untyped
        with suppress(ValueError):
            if urlsplit(plain[self._key("url")]).path.rstrip("/").endswith("/sse"):
                return "sse"
        return "http"

    def _ours(self, text: str, meanings: Mapping[str, str]) -> str:
        if "{" not in text and "$" not in text:
            return text
        for placeholder, meaning in self.builtins.items():
            text = text.replace(placeholder, meanings.get(meaning, placeholder))
        for spelling in self.spellings:
            text = spelling.sub(r"${\1}", text)
        return text

    def _theirs(self, text: str) -> str:
        def spelled(found: re.Match[str]) -> str:
            if found[0] in self.builtins or not self.variable:
                return found[0]
            default = f":-{found['default']}" if self.defaults and found["default"] is not None else ""
            return self.variable.replace("NAME", found["name"] + default)

        return PLACEHOLDER.sub(spelled, text)


def _usual(found: re.Match[str]) -> str:
    return found[0].replace("${env:", "${", 1)


def texts(server: Server) -> list[str]:
    local = (server.command, *server.args, *server.env.values(), server.cwd, server.options.env_file)
    return [*local, server.url, *server.headers.values()]


def with_texts(server: Server, change: Callable[[str], str]) -> Server:
    """Change each of its `texts`. Its name and its other options stay as they are."""
    fields = server.to_json()
    fields |= {key: _each(fields[key], change) for key in (*_LOCAL, *_REMOTE) if key in fields}
    return with_env_file(Server.from_json(fields), (path := server.options.env_file) and change(path))


def with_env_file(server: Server, path: str) -> Server:
    """Its other options stay as they are."""
    if server.options.env_file == path:
        return server
    return replace(server, options=replace(server.options, env_file=path))


def _each(value: Json, change: Callable[[str], str]) -> Json:
    """Change a text, or each text of a list or a map. A value that should have been in quotes becomes text."""

    def one(item: Json) -> str:
        return change(item if isinstance(item, str) else as_text(item))

    if isinstance(value, dict):
        return {key: one(item) for key, item in value.items()}
    return list(map(one, value)) if isinstance(value, list) else one(value)
