"""The "server" of a test file: how to start it in any clone of its repository, with no secret."""

import os
import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path, PurePath
lazy import shutil

from mcp_desk.base.dirs import Dirs
from mcp_desk.base.errors import UsageError
from mcp_desk.base.exact_json import JsonObject
from mcp_desk.base.names import free_name
from mcp_desk.servers.concealing import SETTING_NAME, with_secrets
from mcp_desk.servers.launch import at_home, env_file_of
from mcp_desk.servers.own_command import own_command, own_words
from mcp_desk.servers.placeholders import PLACEHOLDER, fill
from mcp_desk.servers.secrets import SHORTEST, looks_secret, named_arguments
from mcp_desk.servers.server import Server
from mcp_desk.servers.vault import REFERENCE, new_reference
from mcp_desk.suites.saved import VARIABLE, Mistake, check_keys, read_variables, variable_name
from mcp_desk.toolbox.command import folders_of

_TEXTS = dict.fromkeys(("name", "command", "cwd", "url", "transport"), str)
_KEYS = _TEXTS | {"args": list, "env": dict, "headers": dict, "variables": list, "options": dict}
_OPTIONS = ("roots", "env_file", "start_limit", "call_limit", "protocol", "client_id", "scopes", "client_credentials")
_PYTHON = re.compile(r"(?i)python(w|3[.\d]*)?(\.exe)?")
_SWITCH = re.compile(r"(?i)|true|false|yes|no|on|off|none|0|1")


def written(server: Server, folder: Path, dirs: Dirs) -> tuple[JsonObject, list[str]]:
    """For a file in `folder`, with a note on each thing that a clone will lack."""
    server, made = secrets_as_variables(server)
    paths = _Paths(server, folder, dirs)
    options = {key: value for key, value in server.options.to_json().items() if key in _OPTIONS}
    if server.options.roots:
        options["roots"] = [paths.spelled(dirs.home / at_home(root, dirs), folder) for root in server.options.roots]
    if env_file := env_file_of(server, dirs):
        options["env_file"] = paths.spelled(env_file, paths.start)
    stored = (server if server.remote else paths.server()).to_json()
    stored = {
        key: value for key, value in stored.items() if key != "options" and (key, value) != ("transport", "stdio")
    }
    if any(str(dirs.home) in text for text in (*stored.get("args", ()), *stored.get("env", {}).values())):
        paths.notes.append("A setting still holds a path of this machine.")
    needed = [name for name in made if any(f"${{{name}}}" in arg for arg in server.args)]
    stored |= {key: value for key, value in (("variables", needed), ("options", options)) if value}
    return stored, list(dict.fromkeys(paths.notes))


def read(stored: JsonObject, folder: Path, dirs: Dirs) -> tuple[Server, list[str]]:
    """The server of a file in `folder`, and the variables that it cannot start without. Raises `Mistake`."""
    check_keys(stored, _KEYS)
    check_keys(stored.get("options", {}), dict.fromkeys(_OPTIONS, object), "options")
    if stored.get("url") and stored.get("command"):
        raise Mistake('give "command" or "url", not both', "url")
    needed = list(read_variables(stored))
    defaults = {"name": folder.name.strip() or "server", "transport": "http" if stored.get("url") else "stdio"}
    try:
        server = Server.from_json(defaults | {key: value for key, value in stored.items() if key != "variables"})
        server.check()
    except (TypeError, UsageError) as error:
        raise Mistake(str(error).rstrip(".")) from None
    # In an argument, a ${...} that is not listed may be meant for the server itself.
    for text in (server.command, server.cwd, server.url, *server.env.values(), *server.headers.values()):
        needed += (found["name"] for found in PLACEHOLDER.finditer(text) if found["default"] is None)

    def in_full(path: str) -> str:
        return os.path.normpath(folder / at_home(fill(path, dirs.env), dirs))

    options = replace(server.options, roots=tuple(map(in_full, server.options.roots)))
    server = replace(server, cwd="" if server.remote else in_full(server.cwd), options=options)
    if (env_file := env_file_of(server, dirs)) and not os.path.isfile(env_file):  # as in CI, which sets variables
        server = replace(server, options=replace(options, env_file=""))
    if server.command == "mcp-desk":
        command, args = own_command(*server.args)
        server = replace(server, command=command, args=args)
    elif server.command in ("python", "python3"):  # Windows has only the first, and macOS only the second
        names = ("python", "python3") if dirs.system == "windows" else (server.command, "python3", "python")
        search = fill(server.env.get("PATH", "${PATH}"), dirs.env)
        server = replace(server, command=next((each for each in names if shutil.which(each, path=search)), names[0]))
    return server, list(dict.fromkeys(needed))


def secrets_as_variables(server: Server) -> tuple[Server, list[str]]:
    """And the variables that stand for them."""

    def short(name: str, value: str) -> bool:
        """Too short to be masked in traffic, but a password none the less."""
        return len(value) < SHORTEST and not _SWITCH.fullmatch(value) and looks_secret(name, "x" * SHORTEST)

    server = with_secrets(server, cache(lambda _: new_reference()))  # marks them, and keeps nothing
    texts = (*server.env.values(), *server.headers.values(), *server.args, server.url)
    taken = {*server.env, *(found["name"] for text in texts for found in PLACEHOLDER.finditer(text))}
    names: dict[str, str] = {}

    def use(reference: str, setting: str, own: bool) -> str:
        if reference not in names:
            wanted = setting if own and VARIABLE.fullmatch(setting) else ""
            names[reference] = wanted or free_name(variable_name(server.name, setting or "secret"), taken, "_")
            taken.add(names[reference])
        return f"${{{names[reference]}}}"

    def hide(text: str, setting: str, *, env: bool = False) -> str:
        if short(setting, text):
            return use(f"{setting}={text}", setting, env)
        return REFERENCE.sub(lambda found: use(found[0], setting, env and found[0] == text), text)

    def hide_all(settings: Mapping[str, str], *, env: bool) -> dict[str, str]:
        return {name: hide(value, name, env=env) for name, value in settings.items()}

    def hide_argument(arg: str, readings: list[tuple[str, str]]) -> str:
        for name, value in reversed(readings):
            if SETTING_NAME.fullmatch(name) and not value.startswith("-"):
                return hide(arg.removesuffix(value), "") + hide(value, name)
        return hide(arg, "")

    env, headers = hide_all(server.env, env=True), hide_all(server.headers, env=False)
    args = tuple(map(hide_argument, server.args, named_arguments(server.args), strict=True))
    return replace(server, env=env, headers=headers, args=args, url=hide(server.url, "")), list(names.values())


class _Paths:
    """Those inside the repository become relative. The rest stay, with a note."""

    def __init__(self, server: Server, folder: Path, dirs: Dirs) -> None:
        self.notes: list[str] = []
        self._server, self._folder, self._dirs = server, folder, dirs
        self._root = next((each for each in (folder, *folder.parents) if (each / ".git").exists()), None)
        self._old_start = dirs.home / at_home(server.cwd, dirs)
        self._keeps_start = self._old_start != dirs.home and not folders_of(server, dirs)
        self.start = _real(self._old_start) if self._keeps_start else folder

    def server(self) -> Server:
        server = self._server
        if folders := folders_of(server, self._dirs):
            flags = [word for word in own_words(server.command, server.args, "serve") or () if word.startswith("-")]
            command, args = "mcp-desk", ["serve", *flags, *(self.spelled(each, self.start) for each in folders)]
        else:
            command, args = self._command(), list(map(self._word, server.args))
            if "--directory" in server.args[:-1]:  # uv reads the rest from there
                rest = server.args.index("--directory") + 2
                args[rest:] = server.args[rest:]
        cwd = server.cwd if "${" in server.cwd else self.spelled(self.start, self._folder)
        env = {name: self._word(value) for name, value in server.env.items() if name.upper() != "PATH" or "${" in value}
        if len(env) < len(server.env):
            self.notes.append("Its PATH suits only this machine, and was left out.")
        return replace(server, command=command, args=tuple(args), env=env, cwd="" if cwd == "." else cwd)

    def spelled(self, path: Path, start: Path) -> str:
        if self._inside(real := _real(path)) and self._inside(start):
            relative = PurePath(os.path.relpath(real, start)).as_posix()
            return (
                relative if relative.startswith((".", "/")) and not re.match(r"\.[^./]", relative) else f"./{relative}"
            )
        if not self._inside(real):  # or else the folder that it starts in has the note
            self.notes.append(f"{self._dirs.short(path)} is outside the repository, so a clone will not have it.")
        return Path(self._dirs.short(path)).as_posix()

    def _inside(self, path: Path) -> bool:
        if self._root:
            return path.is_relative_to(self._root)
        with suppress(ValueError):  # another drive
            shared = Path(os.path.commonpath([path, self._folder]))
            return shared == self._folder or not (
                _real(self._dirs.home).is_relative_to(shared) or len(shared.parts) < 3
            )
        return False

    def _command(self) -> str:
        command = self._server.command
        if not re.search(r"[/\\]", command) or "${" in command:
            return command
        path = self._old_start / at_home(command, self._dirs)
        is_python = bool(_PYTHON.fullmatch(path.name))
        if self._inside(_real(path)) and not (is_python and path.parent == Path(sys.executable).parent):
            return self.spelled(path, self.start)
        name = "python3" if is_python else re.sub(r"(?i)\.(exe|cmd|bat)$", "", path.name)
        self.notes.append(f"It starts the {name} on the PATH, in place of {self._dirs.short(path)}.")
        return name

    def _word(self, word: str) -> str:
        flag, value = found.groups() if (found := re.fullmatch(r"(-[\w-]+=)(.*)", word)) else ("", word)
        path = Path(at_home(value, self._dirs))
        if "${" in value or not value:
            return word
        if not path.is_absolute():
            path = self._old_start / path
            if self._keeps_start or not re.search(r"\w[./\\]|[/\\]\w", value) or not os.path.lexists(path):
                return word
        elif not os.path.lexists(path) and not self._inside(_real(path)):
            return word  # such as a path in a container, or of a URL
        return flag + self.spelled(path, self.start)


def _real(path: Path) -> Path:
    """With links among its folders followed. A virtual environment's Python is a link, and must stay one."""
    return Path(os.path.realpath(path) if os.path.isdir(path) else Path(os.path.realpath(path.parent), path.name))
