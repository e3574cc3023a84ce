"""How a host spells a server, as data, and the translation each way."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from urllib.parse import urlsplit

from mcp_desk.base import exact_json
from mcp_desk.base.errors import UsageError
from mcp_desk.base.exact_json import Json, JsonObject
from mcp_desk.base.wording import listing
from mcp_desk.servers.placeholders import PLACEHOLDER
from mcp_desk.servers.server import Server, Transport

_LOCAL, _REMOTE = ("command", "args", "env", "cwd"), ("url", "headers")


@dataclass(frozen=True)
class Entry:
    """One member of a host's server map."""

    raw: Json
    server: Server | None
    """None if it makes no sense as a server."""
    problem: str = ""
    """Why the host will not start it."""
    off: bool = False


@dataclass(frozen=True)
class Dialect:
    keys: Mapping[str, str]
    """The host's key for each field of `Server` that it honours."""
    types: Mapping[Transport, str]
    """The transports that it has, each with the value to write under `type_key`, if any."""
    type_key: str = "type"
    variable: str = ""
    """How it spells the environment variable NAME. Empty if it fills in none."""
    defaults: bool = False
    """Whether a variable can have a default, as in ${NAME:-default}."""
    builtins: Mapping[str, str] = field(default_factory=dict)
    """Its own placeholders, each with what it stands for: a key of `Place.meanings`."""
    off: tuple[str, bool] | None = None
    """The key and the value that switch an entry off."""

    def read(self, name: str, raw: Json, meanings: Mapping[str, str]) -> Entry:
        if not isinstance(raw, dict):
            return Entry(raw, None, "it must be an object, in { }")
        remote = self.keys["command"] not in raw and self._key("url") in raw
        fields: JsonObject = {}
        problems: list[str] = []
        for part in _REMOTE if remote else _LOCAL:
            if (key := self._key(part)) in raw and (remote or part in self.keys):
                shape = {"args": list, "env": dict, "headers": dict}.get(part, str)
                if not isinstance(value := raw[key], shape):
                    needs = {list: "a list, in [ ]", dict: "an object, in { }", str: "text in quotes"}[shape]
                    return Entry(raw, None, f'"{key}" must be {needs}')
                items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
                if not all(isinstance(item, str) for item in items):
                    problems.append(f'every value in "{key}" must be text in quotes')
                fields[part] = _each(value, lambda text: self._ours(text, meanings))
        if not remote and not fields.get("command", "").strip():
            return Entry(raw, None, f'it has no "{self.keys["command"]}"')
        server = Server.from_json({"name": name, "transport": self._transport(raw) if remote else "stdio", **fields})
        try:
            server.check()
        except UsageError as error:
            return Entry(raw, None, "its URL is not a web address" if remote else error.message.rstrip("."))
        if server.transport not in self.types:
            problems.append("this host's file takes no URL of this kind")
        off = self.off is not None and raw.get(self.off[0]) is self.off[1]
        return Entry(raw, server, "; ".join(problems), off)

    def write(self, server: Server, old: Entry | None, meanings: Mapping[str, str]) -> JsonObject:
        """The entry for a server. Of the `old` one it keeps the order, unknown keys and the host's own placeholders."""
        entry = dict(old.raw) if old and isinstance(old.raw, dict) else {}
        spellings: dict[str, str] = {}
        for key in self.keys.values():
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
        return entry

    def expressible(self, server: Server) -> Server:
        """As much of a server as would come back from this host's file."""

        def kept(found: re.Match[str]) -> str:
            lost = found["default"] is None or (self.variable and not self.defaults)
            return f"${{{found['name']}}}" if lost else found[0]

        server = with_texts(server, lambda text: PLACEHOLDER.sub(kept, text))
        return server if "cwd" in self.keys else replace(server, cwd="")

    def losses(self, server: Server, host: str) -> list[str]:
        """What a host of this name could not be told about a server, in sentences."""
        said = []
        if server.cwd and not server.remote and "cwd" not in self.keys:
            said.append(f"{host} cannot start a server in a chosen folder, so it will not run in {server.cwd}.")
        found = [each for text in texts(server) for each in PLACEHOLDER.finditer(text) if each[0] not in self.builtins]
        if self.variable:
            found = [each for each in found if each["default"] is not None and not self.defaults]
        if names := listing(list(dict.fromkeys(f"${{{each['name']}}}" for each in found))):
            said.append(
                f"{host} has no defaults for variables, so {names} must be set in its environment."
                if self.variable
                else f"{host} does not fill in variables, so the server will get {names} as written, not the value."
            )
        return said

    def unknown_keys(self, raw: JsonObject) -> list[str]:
        return [key for key in raw if key not in (self.type_key, *self.keys.values())]

    def _key(self, part: str) -> str:
        return self.keys.get(part, part)

    def _transport(self, raw: JsonObject) -> Transport:
        kind, url = raw.get(self.type_key), raw[self._key("url")]
        try:
            looks_sse = not kind and urlsplit(url).path.rstrip("/").endswith("/sse")
        except ValueError:
            looks_sse = False
        return "sse" if looks_sse or kind == (self.types.get("sse") or "sse") else "http"

    def _ours(self, text: str, meanings: Mapping[str, str]) -> str:
        if "{" not in text:
            return text
        for placeholder, meaning in self.builtins.items():
            text = text.replace(placeholder, meanings.get(meaning, placeholder))
        if self.variable:
            text = re.sub(re.escape(self.variable).replace("NAME", r"([A-Za-z_]\w*)"), r"${\1}", text)
        return text

    def _theirs(self, text: str) -> str:
        def spelled(found: re.Match[str]) -> str:
            if found[0] in self.builtins or not self.variable:
                return found[0]
            default = f":-{found['default']}" if self.defaults and found["default"] is not None else ""
            return self.variable.replace("NAME", found["name"] + default)

        return PLACEHOLDER.sub(spelled, text)


def texts(server: Server) -> list[str]:
    return [server.command, *server.args, *server.env.values(), server.cwd, server.url, *server.headers.values()]


def with_texts(server: Server, change: Callable[[str], str]) -> Server:
    fields = server.to_json()
    return Server.from_json(fields | {key: _each(fields[key], change) for key in (*_LOCAL, *_REMOTE) if key in fields})


def _each(value: Json, change: Callable[[str], str]) -> Json:
    """Change a text, or each text of a list or a map. A value that should have been in quotes becomes text."""

    def one(item: Json) -> str:
        return change(item if isinstance(item, str) else exact_json.dumps(item))

    if isinstance(value, dict):
        return {key: one(item) for key, item in value.items()}
    return list(map(one, value)) if isinstance(value, list) else one(value)
