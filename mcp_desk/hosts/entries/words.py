"""What the words of a server's command say, such as which is the script. Nothing here looks at the disk."""

import os
import re
from collections.abc import Sequence

from mcp_desk.base.patterns import lazy_regex
from mcp_desk.servers.runtimes import stem

RUNNER_OPTIONS = (
    "--from",
    "--with",
    "--python",
    "-p",
    "--package",
    "--registry",
    "--index",
    "--index-url",
    "--spec",
    "--source",
)
"""Those of npx, uvx and their like that take a value."""
_INTERPRETER = r"pythonw?[\d.]*|py|node|tsx|ts-node|bun|deno|java|dotnet|ruby|php|(ba|z)?sh|uv|poetry|fastmcp|mcp"
_LEADS_TO_SCRIPT = lazy_regex(rf"{_INTERPRETER}|run|dev")
_SCRIPT = lazy_regex(r"(?!@|\w{2,}:)[^=\n]*\.(py|[cm]?[jt]s|sh|jar|dll|rb|php)")
_FILESYSTEM = lazy_regex(
    r"@modelcontextprotocol/server-filesystem(@[\w.^~-]+)?"
    r"|.*@modelcontextprotocol[/\\]server-filesystem[/\\]dist[/\\]index\.js"
)
_NO_SCRIPT = ("-m", "-c", "-lc", "-e", "--eval", "-cp", "-classpath", "--module")
_TAKES_VALUE = lazy_regex(r"-[rpXW]|--(directory|project|with.*|python|require|import|loader|env-file|extra|config)")


def has_folder(word: str) -> bool:
    return "/" in word or os.sep in word


def without_cmd(words: Sequence[str]) -> list[str]:
    """What follows `cmd /c`, or else all of them."""
    wrapped = len(words) > 2 and stem(words[0]) == "cmd" and words[1].lower() in ("/c", "/k")
    return list(words[2:] if wrapped else words)


def is_container_tool(program: str) -> bool:
    return stem(program) in ("docker", "podman")


def lacks_stdin(program: str, args: Sequence[str]) -> bool:
    """It surely runs a container without -i."""
    attaches = (re.fullmatch(r"-[a-z]*i[a-z]*(=true)?|--interactive(=true)?|-a|--attach.*", arg) for arg in args)
    return is_container_tool(program) and "run" in args[:1] and not any(attaches)


def with_stdin(words: Sequence[str]) -> list[str]:
    return [*words[:2], "-i", *words[2:]]


def script_in(words: Sequence[str]) -> int | None:
    """Which word is the script that an interpreter runs. In a container or on another machine there is none."""
    first = stem(words[0])
    armed = bool(re.fullmatch(_INTERPRETER, first))
    if not (armed or first in ("npx", "bunx")):  # to those two, "chart.js" is a package
        return None
    for at, word in enumerate(words[1:], 1):
        if word in _NO_SCRIPT:
            break
        if word.startswith("-") or _TAKES_VALUE.fullmatch(words[at - 1]):
            continue
        if armed and _SCRIPT.fullmatch(word):
            return at
        if not (armed := bool(_LEADS_TO_SCRIPT.fullmatch(word))):
            break
    return None


def folder_in(words: Sequence[str]) -> int | None:
    """Which word is the folder that uv changes to."""
    return words.index("--directory") + 1 if stem(words[0]) in ("uv", "uvx") and "--directory" in words[:-1] else None


def served_folders(words: Sequence[str]) -> list[str]:
    """Those given to the reference filesystem server. Another server's path may be one that it is yet to make."""
    first, *args = without_cmd(words)
    if stem(first) == "mcp-server-filesystem":
        return args
    here = stem(first) in ("npx", "bunx", "node")
    return next((args[at + 1 :] for at, arg in enumerate(args) if here and _FILESYSTEM.fullmatch(arg)), [])
