"""Entries that are not one key for each field of a server, turned into that plain form and back."""

import re

from mcp_desk.base.exact_json import Json, JsonObject
from mcp_desk.servers.placeholders import PLACEHOLDER


class Misshapen(Exception):
    """Says why an entry makes no sense."""


class Shape:
    """The plain form itself."""

    nest = ""
    """The key under which an entry may have its fields."""

    def is_server(self, raw: JsonObject) -> bool:
        """Some hosts keep other things in the same map."""
        return True

    def plain(self, raw: JsonObject) -> JsonObject:
        return raw

    def own(self, entry: JsonObject, name: str, old: JsonObject) -> JsonObject:
        """The reverse of `plain`. `old` is the entry that this one replaces, as it is in the file."""
        return entry

    def with_command(self, raw: JsonObject, key: str, command: str, args: list[str]) -> JsonObject:
        """The entry as it is in the file, with nothing changed but these."""
        return raw | {key: command, "args": args}


class OtherUrlKey(Shape):
    """The URL may be under a second key, and stays there."""

    def __init__(self, usual: str, other: str) -> None:
        self.usual, self.other = usual, other

    def plain(self, raw: JsonObject) -> JsonObject:
        return raw if self.usual in raw else _renamed(raw, self.other, self.usual)

    def own(self, entry: JsonObject, name: str, old: JsonObject) -> JsonObject:
        return _renamed(entry, self.usual, self.other) if self.other in old and self.usual not in old else entry


class Gemini(Shape):
    def plain(self, raw: JsonObject) -> JsonObject:
        return _renamed(without(raw, "url"), "httpUrl", "url") | {"type": "http"} if "httpUrl" in raw else raw

    def own(self, entry: JsonObject, name: str, old: JsonObject) -> JsonObject:
        if entry.get("type") != "http" or ("url" in old and old.get("type") == "http"):
            return entry
        return _renamed(without(entry, "type"), "url", "httpUrl")


class Zed(Shape):
    """Older files nest the command. An entry with only settings belongs to an extension."""

    nest = "command"

    def is_server(self, raw: JsonObject) -> bool:
        return bool(raw.get("command") or "url" in raw or not ("settings" in raw or raw.get("source") == "extension"))

    def plain(self, raw: JsonObject) -> JsonObject:
        if not isinstance(nested := raw.get("command"), dict):
            return raw
        return without(raw, "command") | _renamed(nested, "path", "command")

    def with_command(self, raw: JsonObject, key: str, command: str, args: list[str]) -> JsonObject:
        if not isinstance(nested := raw.get("command"), dict):
            return super().with_command(raw, key, command, args)
        return raw | {"command": super().with_command(nested, "path", command, args)}


class Cline(Shape):
    """Its command line nests the fields, and older files name the type otherwise."""

    nest = "transport"

    def plain(self, raw: JsonObject) -> JsonObject:
        if isinstance(nested := raw.get("transport"), dict):
            return without(raw, "transport") | nested
        if "type" not in raw and (kind := raw.get("transportType")):
            return without(raw, "transportType") | {"type": "streamableHttp" if kind == "http" else kind}
        return raw

    def own(self, entry: JsonObject, name: str, old: JsonObject) -> JsonObject:
        if not isinstance(nested := old.get("transport"), dict):
            return entry
        inner = {"type", "command", "args", "env", "cwd", "url", "headers", *nested}
        return without(entry, *inner) | {"transport": {"type": "stdio"} | {k: entry[k] for k in entry if k in inner}}

    def with_command(self, raw: JsonObject, key: str, command: str, args: list[str]) -> JsonObject:
        if not isinstance(nested := raw.get("transport"), dict):
            return super().with_command(raw, key, command, args)
        return raw | {"transport": super().with_command(nested, key, command, args)}


class OpenCode(Shape):
    """The command and its arguments are one list. An entry with only a switch is about another file's server."""

    def is_server(self, raw: JsonObject) -> bool:
        return list(raw) != ["enabled"]

    def plain(self, raw: JsonObject) -> JsonObject:
        if "command" not in raw:
            return raw
        if not (isinstance(words := raw["command"], list) and words):
            raise Misshapen('"command" must be a list of the program and its arguments, in [ ]')
        return raw | {"command": words[0], "args": words[1:]}

    def own(self, entry: JsonObject, name: str, old: JsonObject) -> JsonObject:
        if "command" not in entry:
            return entry
        return without(entry, "args") | {"command": [entry["command"], *entry["args"]]}

    def with_command(self, raw: JsonObject, key: str, command: str, args: list[str]) -> JsonObject:
        return raw | {"command": [command, *args]}


class Codex(Shape):
    """It fills in nothing, but passes a variable on under its own name, or as the whole of a header."""

    def plain(self, raw: JsonObject) -> JsonObject:
        if "command" in raw:
            if "url" in raw:
                raise Misshapen('it has both "command" and "url"')
            return _passed_as_placeholders(raw, "env_vars", "env")
        if misplaced := next((key for key in ("args", "env", "env_vars", "cwd") if key in raw and "url" in raw), None):
            raise Misshapen(f'"{misplaced}" cannot stand beside "url"')
        named = {key: f"${{{name}}}" for key, name in _of(raw, "env_http_headers", dict).items()}
        if token := _of(raw, "bearer_token_env_var", str):
            named["Authorization"] = f"Bearer ${{{token}}}"
        rest = without(raw, "env_http_headers", "bearer_token_env_var")
        return _with(rest, "http_headers", _of(raw, "http_headers", dict) | named)

    def own(self, entry: JsonObject, name: str, old: JsonObject) -> JsonObject:
        if "command" in entry:
            return _placeholders_as_passed(entry, "env_vars", "env")
        entry, fixed, named = without(entry, "env_vars"), {}, {}
        for key, value in entry.get("http_headers", {}).items():
            found = re.fullmatch(r"(Bearer )?\$\{(?:env:)?(\w+)\}", value)
            if found and not found[1]:
                named[key] = found[2]
            elif found and key.lower() == "authorization":
                entry["bearer_token_env_var"] = found[2]
            else:
                fixed[key] = value
        return _with(_with(entry, "http_headers", fixed), "env_http_headers", named)


class Goose(Shape):
    """A variable is there for an entry only if "env_keys" names it."""

    def is_server(self, raw: JsonObject) -> bool:
        return "cmd" in raw or "uri" in raw or raw.get("type") in (None, "stdio", "streamable_http", "sse")

    def plain(self, raw: JsonObject) -> JsonObject:
        raw = {key: value for key, value in raw.items() if value is not None}
        return _passed_as_placeholders(raw, "env_keys", "envs") if "cmd" in raw else raw

    def own(self, entry: JsonObject, name: str, old: JsonObject) -> JsonObject:
        entry = entry | {key: old[key] for key in old if old[key] is None and key not in entry}
        entry = entry | {"name": entry.get("name") or name, "enabled": entry.get("enabled") is not False}
        if not old:
            entry |= {"description": "", "timeout": 300}
        if "cmd" in entry:
            entry = without(entry, "env_keys") if "uri" in old else entry
            entry = _placeholders_as_passed(entry, "env_keys", "envs")
        elif "uri" in old and "envs" in old:  # the values for its headers
            entry["envs"] = old["envs"]
        texts = (entry.get("uri") or "", *(entry.get("headers") or {}).values())
        used = [found["name"] for text in texts for found in PLACEHOLDER.finditer(text)]
        keys = entry.get("env_keys") or []
        new = [key for key in dict.fromkeys(used) if key not in keys and key not in (entry.get("envs") or {})]
        return entry | {"env_keys": [*keys, *new]} if new else entry


def _passed_as_placeholders(raw: JsonObject, passed: str, env: str) -> JsonObject:
    items = _of(raw, passed, list)
    names = {name: f"${{{name}}}" for name in items if isinstance(name, str)}
    rest = _with(raw, passed, [item for item in items if not isinstance(item, str)])
    return _with(rest, env, names | _of(raw, env, dict))


def _placeholders_as_passed(entry: JsonObject, passed: str, env: str) -> JsonObject:
    values = entry.get(env) or {}
    names = [name for name, value in values.items() if value in (f"${{{name}}}", f"${{env:{name}}}")]
    return _with(_with(entry, env, without(values, *names)), passed, [*(entry.get(passed) or []), *names])


def _of(raw: JsonObject, key: str, kind: type) -> Json:
    if not isinstance(value := raw.get(key, kind()), kind):
        raise Misshapen(f'"{key}" must be {NEEDS[kind]}')
    return value


def _with(entry: JsonObject, key: str, value: Json) -> JsonObject:
    """An empty value stays only where it was already."""
    return entry | {key: value} if value or entry.get(key) == value else without(entry, key)


def without(entry: JsonObject, *keys: str) -> JsonObject:
    return {key: value for key, value in entry.items() if key not in keys}


def _renamed(entry: JsonObject, key: str, new_key: str) -> JsonObject:
    return {new_key if each == key else each: value for each, value in entry.items()}


NEEDS: dict[type, str] = {list: "a list, in [ ]", dict: "an object, in { }", str: "text in quotes"}
