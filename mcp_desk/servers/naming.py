"""A name for a server that was given none."""

import re
from collections.abc import Sequence

from mcp_desk.base.patterns import lazy_regex
from mcp_desk.servers.placeholders import PLACEHOLDER

_RUNNERS = lazy_regex(
    r"(?:npx|npm|pnpm|pnpx|yarn|bunx?|deno|node|tsx|ts-node|uvx?|pipx|poetry|py|pythonw?[\d.]*|fastmcp|mcp|docker|podman"
    r"|go|cargo|dotnet|dnx|java|ruby|php|cmd|wsl|env|(?:ba|z)?sh|pwsh|powershell|run|exec|dlx|tool|x|/[ck])"
)
_TAKES_VALUE = lazy_regex(
    r"-[evpwuXWr]|--(?:env|env-file|volume|mount|name|network|net|publish|workdir|user|platform|entrypoint|pull|add-host"
    r"|label|memory|from|with|with-\w+|python|package|spec|index|index-url|extra-index-url|registry|require|import)"
)
_NAMELESS = lazy_regex(r"|\.+\w*|~|\w:|main|index|app|cli|run|start|src|dist|build|lib|bin|out|scripts|target|release")


def is_address(text: str) -> bool:
    return bool(re.fullmatch(r"https?://\S+", text, re.IGNORECASE))


def suggest_name(command: str, args: Sequence[str]) -> str:
    """A short name from the package, image, script or program that the command runs, or from a web address."""
    if is_address(command):
        host = re.split("[/?#]", command)[2].rpartition("@")[2].partition(":")[0].lower()
        labels = [each for each in host.split(".")[:-1] if each.isidentifier() or "-" in each]
        return next((each for each in labels if each not in ("www", "api", "mcp")), "remote")
    folder = ""
    words = iter((command, *args))
    for word in words:
        if word in ("--directory", "--project"):
            folder = next(words, "")
        elif _TAKES_VALUE.fullmatch(word):
            next(words, "")
        elif not (word.startswith("-") or "=" in word.partition("==")[0]):
            program = re.sub(r"\A.*[/\\]|\.(?:exe|cmd)\Z", "", word.lower())
            if not (_RUNNERS.fullmatch(word.lower()) or (word == command and _RUNNERS.fullmatch(program))):
                return _name_in(f"{folder}/{word}")
    return _name_in(folder)


def _name_in(path: str) -> str:
    for part in reversed(re.split(r"[/\\]", PLACEHOLDER.sub("", path.lower()))):
        bare = re.sub(r"(?<=.)(?:[@\[=<>]|(?<=..):).*", "", part)  # a version, a tag or extras
        bare = re.sub(r"\.(?:py|[cm]?[jt]s|exe|cmd|bat|sh|ps1|jar|dll|rb|php|go|git|csproj)\Z", "", bare)
        words = [word for word in re.findall(r"[^\W_]+", bare) if word not in ("mcp", "server", "modelcontextprotocol")]
        if not (_NAMELESS.fullmatch(bare) or _NAMELESS.fullmatch("-".join(words))):
            return "-".join(words)
    return "server"
