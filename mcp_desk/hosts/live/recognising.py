"""Telling from a command line which host or which server a process is."""

import os
import re
from collections.abc import Sequence
from typing import Literal

from mcp_desk.base.dirs import Dirs
from mcp_desk.hosts.entries.words import RUNNER_OPTIONS, without_cmd
from mcp_desk.hosts.live.running import is_app
from mcp_desk.hosts.table import HOSTS, Host
from mcp_desk.launcher.command import unwrap
from mcp_desk.servers.launch import at_home
from mcp_desk.servers.placeholders import filled
from mcp_desk.servers.server import Server

Match = Literal["", "weak", "strong"]
"""A weak match could as well be another program, as `node index.js` could."""

_SHELL = re.compile(r"(ba|da|z|k|fi)?sh|cmd|powershell|pwsh")
_INTERPRETER = re.compile(rf"pythonw?|py|node(js)?|bun|deno|ruby|perl|php|{_SHELL.pattern}")
_GENERIC = re.compile(
    rf"{_INTERPRETER.pattern}|np[mx]|pnp[mx]|yarn|bunx|uvx?|pipx|poetry|tsx|ts-node|java|dotnet|go|cargo|make|env"
    r"|docker|podman|wsl|ssh|cat|nc|socat"
)
_RUNNERS = re.compile(r"(npx|bunx|pnpx|uvx|npm exec|(pnpm|yarn) dlx|bun x|pipx run|uv tool (run|uvx)) ")
_PROGRAMS = {program: host for host in HOSTS for program in (host.id, *host.programs)}
_HOST_PACKAGE = re.compile(r"/node_modules/@(?:anthropic-ai|google|github|openai)/([\w-]+)/")


def program_name(path: str) -> str:
    """The same for every way to spell one program: /usr/bin/python3.12 and Python.exe are both "python"."""
    name = re.sub(r"(-cli)?\.(exe|cmd|bat|[cm]?js)$", "", _slashed(path).rpartition("/")[2])
    return re.sub(r"(?<=^python)[\d.]+$", "", name)


def words_of(command: Sequence[str]) -> list[str]:
    """npm and others overwrite their arguments with one title, such as "npm exec some-server"."""
    words = [word for word in command if word]
    return words[0].split() if len(words) == 1 and not os.path.isfile(words[0]) else words


def launched(words: list[str]) -> list[str]:
    """Our launcher stands for the server that it starts."""
    inner = next(filter(None, (unwrap(words[at], words[at + 1 :]) for at in _program_places(words))), None)
    return [inner.command, *inner.args] if inner else words


def is_shell_line(words: Sequence[str]) -> bool:
    """A shell that only runs one command."""
    return bool(words and _SHELL.fullmatch(program_name(words[0])) and {"-c", "-lc", "/c"} & set(words[1:5]))


def host_of(program: str, words: Sequence[str]) -> Host | None:
    paths = [program, *(words[at] for at in _program_places(words))]
    for host in HOSTS:
        if (host.overwriter and is_app(host, program, [])) or (host.app and f"/{host.app}.app/" in program):
            return host
    packages = [name for path in paths for name in _HOST_PACKAGE.findall(_slashed(path))]
    return next((_PROGRAMS[name] for name in (*map(program_name, paths), *packages) if name in _PROGRAMS), None)


def is_desk(words: Sequence[str]) -> bool:
    names = {program_name(words[at]) for at in _program_places(words)}
    return bool(names & {"mcp-desk", "mcp desk", "mcp_desk"}) and not {"serve", "bridge"} & set(words)


def speaks_of_mcp(words: Sequence[str]) -> bool:
    named = [words[at] for at in _program_places(words)] + _package_call(words)[:1]
    return not is_shell_line(words) and any(re.search("mcp|modelcontextprotocol", word.lower()) for word in named)


class Signature:
    """What a server's process looks like, once wrappers such as npx and uvx have had their way."""

    def __init__(self, server: Server, dirs: Dirs) -> None:
        ready = filled(server, dirs.env)
        words = without_cmd([at_home(word, dirs) for word in (ready.command, *ready.args) if word])
        self._command, self._name, self._args = words[0], program_name(words[0]), words[1:]
        self._package = _package_call(words)
        self._folder = os.path.realpath(dirs.home / at_home(ready.cwd, dirs)) if ready.cwd else None

    def match(self, words: Sequence[str], folder: str) -> Match:
        if self._package and self._runs_package(words):
            return "strong"
        at = len(words) - len(self._args) - 1
        if at < 0 or list(words[at + 1 :]) != self._args or program_name(words[at]) != self._name:
            return ""
        if at not in _program_places(words):  # as in an editor that has the server's script open
            return ""
        if not _GENERIC.fullmatch(self._name):
            paths = (self._command, words[at])
            elsewhere = all(map(os.path.isabs, paths)) and len(set(map(_real, paths))) > 1
            return "weak" if elsewhere else "strong"
        named = [arg for arg in self._args if not arg.startswith("-")]
        telling = "-m" in self._args or self._name in ("docker", "podman") or folder == self._folder
        return "strong" if named and (telling or any(map(os.path.isabs, named))) else "weak"

    def _runs_package(self, words: Sequence[str]) -> bool:
        package, *args = self._package
        if call := _package_call(words):
            return " ".join(call) == " ".join(self._package)  # a title has lost the bounds of its words
        at = len(words) - len(args) - 1
        if list(words[at + 1 :]) != args or at not in _program_places(words):
            return False
        return program_name(words[at]) == package or f"/node_modules/{package}/" in _real(words[at])


def _program_places(words: Sequence[str]) -> list[int]:
    """Where the program is, and if that is an interpreter, its script or module."""
    if not words or not _INTERPRETER.fullmatch(program_name(words[0])):
        return [0] if words else []
    return [0, *[at for at, word in enumerate(words) if at and not re.match(r"-|/\w$", word)][:1]]


def _package_call(words: Sequence[str]) -> list[str]:
    """For npx, uvx and their like: the package without its version, then its arguments."""
    for at in _program_places(words):
        if runner := _RUNNERS.match(" ".join([program_name(words[at]), *words[at + 1 : at + 3], ""])):
            rest = list(words[at + runner[0].count(" ") :])
            while rest and rest[0].startswith("-"):
                rest = rest[2 if rest[0] in RUNNER_OPTIONS else 1 :]
            rest = [re.sub(r"(?<=.)(@|==).*", "", rest[0]).lower(), *rest[1:]] if rest else []
            return [] if rest and _GENERIC.fullmatch(rest[0]) else rest  # `npx tsx index.ts` names no server
    return []


def _slashed(path: str) -> str:
    return path.replace("\\", "/").lower()


def _real(path: str) -> str:
    return _slashed(os.path.realpath(path))
