"""The logs that hosts keep of their servers."""

import json
import re
from contextlib import suppress
from pathlib import Path

from mcp_desk.base.patterns import lazy_regex
from mcp_desk.hosts.config import Place
from mcp_desk.servers.secrets import secrets_of
from mcp_desk.servers.server import Server

_TAIL, _MOST_LINES = 2**18, 40
_PATHS = lazy_regex(r"^\s*paths: \[((?:\s*'[^'\n]*',?)+)", re.MULTILINE)
_START = lazy_regex(r"Initializing server\.\.\.|Starting server |Starting new stdio process")
# Whole messages hold what the user said and what tools gave back, and tell nothing about a start.
_NOISE = lazy_regex(r"Message from (client|server):|\[(editor|server) -> (editor|server)\]|^\s*$")


def recent(place: Place, name: str) -> tuple[Path | None, list[str]]:
    """The host's newest log of a server, and its last lines from the last start on. Secrets are not yet masked."""
    # Hosts replace odd characters in a file's name, each in its own way.
    for file, own in _newest_first(place, re.sub(r"[^A-Za-z0-9-]", "?", name))[:3]:
        lines = [line for line in _tail(file).splitlines() if not _NOISE.search(line)]
        if not own:
            named = re.compile(rf"(?<![\w-]){re.escape(name)}(?![\w-])")
            lines = [line for line in lines if named.search(line) and re.search("(?i)mcp|context.server", line)]
        start = max((at for at, line in enumerate(lines) if _START.search(line)), default=0)
        if lines:
            return file, [part for line in lines[start:][-_MOST_LINES:] for part in _readable(line).splitlines()]
    return None, []


def argument_secrets(lines: list[str]) -> frozenset[str]:
    """Claude Desktop lists a server's arguments one to a line, and so a secret apart from its flag."""
    return secrets_of(Server("", args=tuple(re.findall(r"'([^'\n]*)'", "\n".join(lines)))), {})


def logged_path(place: Place) -> list[str]:
    """The folders that Claude Desktop last said that it searches, if it has."""
    for file, _ in _newest_first(place, "*")[:3]:
        if found := _PATHS.findall(_tail(file)):
            return [folder.replace("\\\\", "\\") for folder in re.findall(r"'([^']+)'", found[-1])]
    return []


def _newest_first(place: Place, name: str) -> list[tuple[Path, bool]]:
    """Each with whether it is about this server alone."""
    found = []
    for folder, pattern in place.host.habits.logs(place.dirs):
        with suppress(OSError):
            files = filter(Path.is_file, folder.glob(pattern.replace("NAME", name)))
            found += [(file.stat().st_mtime, file, "NAME" in pattern) for file in files]
    return [(file, own) for _, file, own in sorted(found, reverse=True)]


def _tail(file: Path) -> str:
    """Whole lines only: half a secret would not be masked."""
    with suppress(OSError), file.open("rb") as stream:
        start = stream.seek(max(0, file.stat().st_size - _TAIL))
        text = stream.read(_TAIL).decode(errors="replace")
        return text.partition("\n")[2] if start else text
    return ""


def _readable(line: str) -> str:
    """Claude Code writes one object a line."""
    with suppress(ValueError, RecursionError):
        match json.loads(line):
            case {"timestamp": str(when), "debug": str(text)} | {"timestamp": str(when), "error": str(text)}:
                return f"{when} {text}"
    return line.removesuffix(" { metadata: undefined }")
