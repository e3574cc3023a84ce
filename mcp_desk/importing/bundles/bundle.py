"""An .mcpb bundle, or an older .dxt, as a proposal. Only its manifest is read until the user agrees."""

import math
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Literal
lazy import shutil

from mcp_desk.base import exact_json
from mcp_desk.base.dirs import Dirs
from mcp_desk.base.errors import UsageError
from mcp_desk.base.exact_json import Json, JsonObject
from mcp_desk.base.json_values import object_at
from mcp_desk.base.wording import count, listing, one_line
from mcp_desk.importing.bundles import unpacked
from mcp_desk.importing.bundles.archive import Archive
from mcp_desk.importing.declared import (
    MOST_ITEMS,
    environment_notes,
    flag,
    given,
    list_at,
    object_of,
    said,
    setting_of,
    text_of,
    texts_of,
)
from mcp_desk.importing.proposal import Answers, Input, Proposal
from mcp_desk.servers.server import Server

_NEWEST = (0, 4)
_PLATFORMS = {"macos": "darwin", "windows": "win32", "linux": "linux"}
_SYSTEMS = {"darwin": "macOS", "win32": "Windows", "linux": "Linux"}
_KINDS: dict[str, Literal["number", "boolean", "file", "folder"]] = {
    "number": "number",
    "boolean": "boolean",
    "file": "file",
    "directory": "folder",
}
_VARIABLE = re.compile(r"\$\{([^${}]*)\}")
_USER = "user_config."


def proposal(path: Path, dirs: Dirs) -> Proposal:
    archive = Archive.read(path, dirs.system)
    try:
        return _Bundle(archive, dirs).proposal()
    except UsageError as error:
        raise UsageError(f"{path.name} cannot be added. {one_line(error.message, 400)}") from None


class _Bundle:
    def __init__(self, archive: Archive, dirs: Dirs) -> None:
        self._archive, self._dirs = archive, dirs
        self._manifest = manifest = _parsed(archive.manifest)
        self._name = re.sub(r"[\W_]+", "-", said(manifest, "name").rpartition("/")[2]).strip("-")[:60] or "bundle"
        slug = re.sub(r"[^a-z0-9-]", "", self._name.lower())[:30] or "bundle"
        self._folder = unpacked.home(dirs) / f"{slug}-{archive.digest[:12]}"
        self._places = _places(dirs) | {"__dirname": str(self._folder)}
        if len(declared := object_at(manifest, "user_config")) > MOST_ITEMS:
            raise UsageError(f"It asks for more than {MOST_ITEMS} values, which is the limit.")
        self._inputs = {_USER + key: self._input(key, object_of(item)) for key, item in declared.items()}
        self._notes = self._compatibility()
        self._programs: set[str] = set()
        self._command, self._args, self._env = self._start()

    def proposal(self) -> Proposal:
        texts = [self._command, *self._args, *self._env.values()]
        used = dict.fromkeys(name for text in texts for name in _VARIABLE.findall(text))
        if unknown := [name for name in used if name.startswith(_USER) and name not in self._inputs]:
            raise UsageError(f"Its manifest uses ${{{unknown[0]}}} and does not declare it. Tell its author.")
        inputs = tuple(asked for name, asked in self._inputs.items() if name in used)
        notes = [*self._notes, *environment_notes([*map(self._placed, texts), *(d for i in inputs for d in i.default)])]
        if links := self._archive.links:
            notes.append(f"{count(len(links), 'symbolic link')} will be left out, such as {one_line(links[0], 80)}.")
        self._build({}).check()
        return Proposal(
            self._name,
            f"Bundle, version {version}" if (version := said(self._manifest, "version", 40)) else "Bundle",
            self._build,
            inputs,
            said(self._manifest, "description"),
            tuple(notes),
            prepare=lambda: self._archive.unpack(self._folder, self._programs),
        )

    def _compatibility(self) -> list[str]:
        wants = object_at(self._manifest, "compatibility")
        platforms = texts_of(wants.get("platforms"))
        if platforms and _PLATFORMS[self._dirs.system] not in platforms:
            only = listing([_SYSTEMS.get(each, each) for each in platforms])
            raise UsageError(f"It runs only on {only}. Look for one that was made for this system.")
        runtimes = object_at(wants, "runtimes")
        titles = {"node": "Node.js", "python": "Python"}
        notes = [f"It needs {titles[key]} {said(runtimes, key, 60)}." for key in titles if said(runtimes, key)]
        version = said(self._manifest, "manifest_version", 20) or said(self._manifest, "dxt_version", 20)
        if tuple(map(int, re.findall(r"\d+", version)[:2])) > _NEWEST:
            notes.append(f"Its manifest has version {version}, which is newer than MCP Desk knows. Check the command.")
        return notes

    def _start(self) -> tuple[str, list[str], dict[str, str]]:
        """With the manifest's variables still in them."""
        server = object_at(self._manifest, "server")
        config = object_at(server, "mcp_config")
        override = object_of(object_at(config, "platform_overrides").get(_PLATFORMS[self._dirs.system]))
        config = config | {key: value for key, value in override.items() if value not in (None, "")}
        command = setting_of(config.get("command")).strip()
        entry = self._member(text_of(server.get("entry_point")))
        args, env = list_at(config, "args"), config.get("env") or {}
        if not isinstance(env, dict) or any(isinstance(each, dict | list) for each in (*args, *env.values())):
            raise UsageError('In its manifest, "args" must be a list of texts and "env" an object of texts.')
        args = [setting_of(arg) for arg in args]
        if server.get("type") == "uv" and entry and command in ("", "uv", "python", "python3"):
            args = args if command == "uv" else ["run", *(args or [entry])]
            if not any(arg.startswith(("--directory", "--project")) for arg in args):
                args = ["--directory", "${__dirname}", *args]
            command = "uv"
        elif not command:
            raise UsageError('Its manifest has no "command" under "server", "mcp_config". Tell its author.')
        else:  # hosts start a server in any folder
            args = [f"${{__dirname}}/{entry}" if entry and self._member(arg) == entry else arg for arg in args]
        if server.get("type") == "binary":
            self._programs.add(entry)
        env = {name: setting_of(value) for name, value in env.items() if value is not None}
        return self._program(command), args, env

    def _program(self, command: str) -> str:
        windows = self._dirs.system == "windows"
        if command in ("python", "python3"):  # Windows has only the first, and macOS only the second
            names = ("python", "python3") if windows else (command, "python3", "python")
            found = (name for name in names if shutil.which(name, path=self._dirs.env.get("PATH")))
            return next(found, "python" if windows else "python3")
        if member := (windows and self._member(f"{command}.exe")) or self._member(command):
            self._programs.add(member)
            return f"${{__dirname}}/{member}"
        if command.startswith("${__dirname}") and _USER not in command:
            raise UsageError(f"It starts {command}, and holds no such file. It may have been made for another system.")
        return command

    def _member(self, text: str) -> str:
        """The bundle's file that a text names, if any."""
        name = re.sub(r"\\|\$\{(/|pathSeparator)\}", "/", text).removeprefix("${__dirname}/").removeprefix("./")
        return name if name in self._archive.files else ""

    def _input(self, key: str, item: JsonObject) -> Input:
        multiple = bool(flag(item, "multiple"))
        return Input(
            key,
            said(item, "title", 80) or one_line(key, 80),
            said(item, "description"),
            _KINDS.get(text_of(item.get("type")), "text"),
            bool(flag(item, "required")),
            bool(flag(item, "sensitive")),
            tuple(map(self._placed, texts_of(item.get("default"))[: None if multiple else 1])),
            multiple=multiple,
            minimum=_number(item.get("min")),
            maximum=_number(item.get("max")),
        )

    def _placed(self, text: str, values: dict[str, str] | None = None) -> str:
        """In one pass, so that an answer is never searched for variables."""
        known = self._places | (values or {})
        if (first := _VARIABLE.match(text)) and first[1] in self._places and text[first.end() :].startswith("/"):
            text = text.replace("${/}", "/").replace("/", os.sep)
        return _VARIABLE.sub(lambda found: known.get(found[1], found[0]), text)

    def _filled(self, text: str, answers: Answers) -> str | None:
        """None if it is there only for optional inputs that have no answer."""
        values = {name: given(self._inputs[name], answers) for name in _VARIABLE.findall(text) if name in self._inputs}
        if values and not any(values.values()):
            return None
        return self._placed(text, {name: ",".join(each) for name, each in values.items()})

    def _build(self, answers: Answers) -> Server:
        args: list[str] = []
        for before, arg in zip(("", *self._args), self._args, strict=False):
            if (whole := _VARIABLE.fullmatch(arg)) and (asked := self._inputs.get(whole[1])):
                args += (values := given(asked, answers))
                if not values and _is_option_for(before, asked):
                    args.pop()
            elif (text := self._filled(arg, answers)) is not None:
                args.append(text)
        env = {name: text for name, each in self._env.items() if (text := self._filled(each, answers)) is not None}
        return Server(self._name, self._filled(self._command, answers) or self._command, tuple(args), env)


def _is_option_for(word: str, asked: Input) -> bool:
    """`--port` goes with the port that was not given. `--read-only` stays, though a folder was to follow it."""
    if not re.fullmatch(r"--?\w[\w-]*", word):
        return False
    option, key = (re.sub(r"[\W_]", "", each.lower()) for each in (word, asked.key))
    return key.startswith(option) if len(option) == 1 else option in key or key in option or asked.secret


def _parsed(content: bytes) -> JsonObject:
    try:
        manifest = exact_json.loads(content)
    except ValueError as error:
        raise UsageError(f"Its manifest.json is not valid JSON: {error}. Tell its author.") from None
    if not isinstance(object_of(manifest).get("server"), dict):
        raise UsageError('Its manifest.json describes no "server", so it is not an MCP bundle.')
    return object_of(manifest)


def _places(dirs: Dirs) -> dict[str, str]:
    folders = {name.upper(): str(dirs.home / name) for name in ("Desktop", "Documents", "Downloads")}
    return folders | {"HOME": str(dirs.home), "pathSeparator": os.sep, "/": os.sep}


def _number(value: Json) -> float | None:
    with suppress(ValueError):
        return number if math.isfinite(number := float(text_of(value))) else None
    return None
