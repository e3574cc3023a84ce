"""What a host gives to the servers that it starts, and how it takes an entry. Nothing here starts a program."""

import os
import re
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from mcp_desk.base.dirs import Dirs
from mcp_desk.base.errors import UsageError
from mcp_desk.base.exact_json import Json, JsonObject
from mcp_desk.base.patterns import lazy_regex
from mcp_desk.client.local.login_shell import in_terminal
from mcp_desk.doctor.trial.logs import logged_path
from mcp_desk.hosts.config import Place
from mcp_desk.hosts.entries.dialect import Dialect, with_texts
from mcp_desk.hosts.habits import DESKTOP_PATH
from mcp_desk.hosts.table import Host
from mcp_desk.servers.placeholders import fill
from mcp_desk.servers.server import LONGEST_LIMIT, Server

_OF_THE_DESKTOP = lazy_regex(r"HOME|USER|LOGNAME|SHELL|TMPDIR|LANG|SSH_AUTH_SOCK|(WAYLAND_)?DISPLAY|(XDG|DBUS)_\w+")


@dataclass(frozen=True)
class Surroundings:
    env: Mapping[str, str] = field(repr=False)
    """What a server inherits. The entry's own variables go over it."""
    cwd: Path
    start_limit: float
    """Seconds, unless the entry sets its own."""
    source: str
    """Where we got this from, in words that follow “from”."""
    certain: bool
    """The PATH was seen, and is not just what is usual."""
    variables: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The host's own environment, from which it fills placeholders."""


def surroundings(place: Place) -> Surroundings:
    """The same for all entries of a place. It may read the end of a log."""
    dirs, origin = place.dirs, place.host.habits.origin
    if origin == "desktop":
        source = (
            "the PATH in Windows’ settings" if dirs.system == "windows" else "what the desktop usually gives an app"
        )
        return given(place, of_the_desktop(dirs), source, certain=dirs.system == "windows")
    if origin == "terminal" and in_terminal(dirs):
        return given(place, dirs.env, "this terminal", certain=True)
    # Only the shell could tell. Until it is asked, no folder that it is likely to have counts as missing.
    env = with_folders(dirs.env, [*folders_of(dirs.env), *_desktop_folders(dirs)])
    return given(place, env, "MCP Desk’s own environment", certain=False)


def given(place: Place, variables: Mapping[str, str], source: str, *, certain: bool) -> Surroundings:
    """The surroundings of a server whose host has these variables."""
    dirs, habits = place.dirs, place.host.habits
    variables = merged(dirs, variables)
    env = {name: value for name, value in variables.items() if habits.lets_through(name)}
    if habits.origin == "desktop":
        if logged := logged_path(place):
            source, certain = f"the PATH in {place.host.name}’s log", True
        env = with_folders(env, [*logged, *_desktop_folders(dirs), *folders_of(env)])
    cwd = place.project or dirs.home
    if habits.from_root:
        cwd = Path(variables.get("SYSTEMROOT", r"C:\Windows"), "System32") if dirs.system == "windows" else Path("/")
    if habits.folder_variable:
        env[habits.folder_variable] = str(cwd)
    limit = habits.start_limit
    with suppress(KeyError, ValueError):
        limit = _seconds(int(variables[habits.limit_variable]), 1000) or limit
    return Surroundings(env, cwd, limit, source, certain, variables)


def as_host_runs(place: Place, name: str, raw_entry: Json, surroundings: Surroundings) -> Server:
    """Nothing in the result is to be filled in any further, and its `start_limit` is the host's.

    A placeholder whose value only the host knows stays. Raises `UsageError` if the entry makes no sense.
    """
    dialect, habits, variables = place.host.dialect, place.host.habits, surroundings.variables
    entry = _literal(place.host).read(name, raw_entry, {})
    if not (server := entry.server):
        raise UsageError(f"{place.host.name} cannot use “{name}”: {entry.problem}.")
    if dialect.variable and not dialect.variable_keys:
        server = with_texts(server, lambda text: _expanded(text, place, variables))
    if dialect.passed_at:
        server = _with_passed(server, raw_entry, place, variables)
    ignored = re.compile(dialect.ignored_env)
    limits = (_seconds(raw_entry.get(key), per_second) for key, per_second in habits.limit_keys)
    return replace(
        server,
        env={key: value for key, value in server.env.items() if not ignored.fullmatch(key)},
        cwd=server.cwd if place.honours_cwd else "",
        options=replace(server.options, start_limit=next(filter(None, limits), surroundings.start_limit)),
    )


def of_the_desktop(dirs: Dirs) -> dict[str, str]:
    """The environment of an app that is opened from the Dock, the Start menu or the like."""
    env = {key: value for key, value in dirs.env.items() if dirs.system == "windows" or _OF_THE_DESKTOP.fullmatch(key)}
    return with_folders(env, _desktop_folders(dirs))


def merged(dirs: Dirs, *layers: Mapping[str, str]) -> dict[str, str]:
    """Windows ignores case in the names of variables."""
    upper = dirs.system == "windows"
    return {key.upper() if upper else key: value for layer in layers for key, value in layer.items()}


def folders_of(env: Mapping[str, str]) -> list[str]:
    return [folder for folder in env.get("PATH", "").split(os.pathsep) if folder]


def with_folders(env: Mapping[str, str], folders: Iterable[str]) -> dict[str, str]:
    return {**env, "PATH": os.pathsep.join(dict.fromkeys(folders))}


def _desktop_folders(dirs: Dirs) -> list[str]:
    if sys.platform == "win32" and dirs.system == "windows":
        import winreg

        folders = []
        machine = r"SYSTEM\CurrentControlSet\Control\Session Manager\Environment"
        for root, name in ((winreg.HKEY_LOCAL_MACHINE, machine), (winreg.HKEY_CURRENT_USER, "Environment")):
            with suppress(OSError), winreg.OpenKey(root, name) as key:
                folders += winreg.ExpandEnvironmentStrings(winreg.QueryValueEx(key, "Path")[0]).split(";")
        return [folder.strip('"') for folder in folders if folder]
    profiles = b""
    for name in (".profile", ".bash_profile", ".zprofile"):
        with suppress(OSError):
            profiles += (dirs.home / name).read_bytes()
    return [
        str(dirs.home / folder)
        for folder in DESKTOP_PATH[dirs.system]
        if folder.startswith("/") or re.search(rf"(HOME\W*|~)/{re.escape(folder)}\b".encode(), profiles)
    ]


def _seconds(value: Json, per_second: int) -> float:
    """0 for what is no limit."""
    return float(value) / per_second if isinstance(value, int | float) and 0 < value < LONGEST_LIMIT else 0


@cache
def _literal(host: Host) -> Dialect:
    """Reads an entry without putting its placeholders into our spelling."""
    return replace(host.dialect, variable="", bare_variable="", builtins={})


@cache
def _placeholders(host: Host, windows: bool) -> re.Pattern[str]:
    dialect, name = host.dialect, r"([A-Za-z_]\w*)"
    default = r"(?::-(?P<default>[^}]*))?" if dialect.defaults else ""
    percent = f"%{name}%" if windows and dialect.percent_variable else ""
    own = re.escape(dialect.variable).replace("NAME", name + default)
    spellings = (*map(re.escape, dialect.builtins), own, dialect.bare_variable, percent)
    return re.compile("|".join(filter(None, spellings)), re.ASCII)


def _expanded(text: str, place: Place, variables: Mapping[str, str]) -> str:
    """In one pass, so that a $ in a value stays."""
    windows = place.dirs.system == "windows"

    def value(found: re.Match[str]) -> str:
        if meaning := place.host.dialect.builtins.get(found[0]):
            return place.meanings.get(meaning, found[0])
        name = next(filter(None, found.groups()))
        held = variables.get(name.upper() if windows else name)
        if (default := found.groupdict().get("default")) is not None:
            return held or default
        return held if held is not None else "" if place.host.habits.unset_is_empty else found[0]

    return _placeholders(place.host, windows).sub(value, text)


def _with_passed(server: Server, raw: JsonObject, place: Place, variables: Mapping[str, str]) -> Server:
    """Codex and Goose pass variables on by name, which is read as a placeholder."""
    keys = place.host.dialect.keys
    written = own if isinstance(own := raw.get(keys["env"]), dict) else {}
    passed = {key: variables[key] for key in server.env if key in variables}
    env = passed | {key: value for key, value in server.env.items() if key in written}
    if place.host.dialect.variable:
        named = names if isinstance(names := raw.get(place.host.dialect.passed_at), list) else ()
        known = {key: variables[key] for key in map(str, named) if key in variables}
        known |= {key: str(value) for key, value in written.items()}
        headers = {key: fill(value, known) for key, value in server.headers.items()}
        return replace(server, env=env, url=fill(server.url, known), headers=headers)
    fixed = raw.get(keys["headers"]) or {}
    headers = {key: text if fixed.get(key) == text else fill(text, variables) for key, text in server.headers.items()}
    return replace(server, env=env, headers=headers)
