"""An example's command, changed where it could not work on this machine as it was written."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace

from mcp_desk.base.dirs import Dirs
from mcp_desk.base.patterns import lazy_regex
from mcp_desk.base.wording import one_line
from mcp_desk.hosts.entries.dialect import with_texts
from mcp_desk.hosts.entries.words import is_container_tool, without_cmd
from mcp_desk.servers.commandline import split
from mcp_desk.servers.naming import is_address
from mcp_desk.servers.runtimes import runtime_of, stem
from mcp_desk.servers.server import Server

_SWITCH = lazy_regex(
    r"-[itdPq]+|--(?:rm|init|interactive|tty|detach|privileged|read-only|quiet|publish-all|no-healthcheck|sig-proxy)"
)
"""The options of `docker run` that take no value."""
_BARE_VARIABLE = lazy_regex(r"(?:(?:^|(?<=Bearer ))\$([A-Z][A-Z0-9_]+)(?=$|/)|(?<!\$)\{env:(\w+)\})")
_LISTENS = lazy_regex(r"(?i)(?:^| )(?:--transport|-t)[ =](?:http|sse|streamable[-_]?http)(?= |$)")
_SET_TO_LISTEN = lazy_regex(
    r"(?:\w+_)?(?:(?:TRANSPORT(?:_TYPE|_MODE)?|MCP_(?:SERVER_)?MODE)=(?i:http|sse|streamable[-_]?http|http[-_]?stream)"
    r"|(?:SSE|STREAMABLE_HTTP)=(?i:true|1))"
)
_AUTHORS_RUNNER = lazy_regex(r"/(?:Users|home)/[\w.-]+/.*/(npx|uvx?|bunx|node)")
_EXAMPLE_HOST = lazy_regex(r"(?i)(?:^|://|=)((?:[\w-]+\.)*example\.(?:com|org|net))(?![\w.-])")


def adapted(server: Server, dirs: Dirs, notes: list[str]) -> Server:
    server = with_texts(server, lambda text: _respelled(text, dirs))
    if dirs.system != "windows":
        server = _for_posix(server, notes)
    if (runner := _AUTHORS_RUNNER.fullmatch(server.command)) and not os.path.lexists(server.command):
        notes.append(f"{one_line(server.command)} is not on this machine, so it became “{runner[1]}”.")
        server = replace(server, command=runner[1])
    notes += _doubts(server)
    return _on_stdio(server, notes)


def passed_on(server: Server) -> list[str]:
    """The variables that `docker run -e NAME` takes from its own environment."""
    options = (" ".join(server.args[at:end]) for at, end in _container_options(server))
    return [found[1] for option in options if (found := re.fullmatch(r"(?:-e ?|--env[ =])([A-Za-z_]\w*)", option))]


def _doubts(server: Server) -> Iterator[str]:
    """What cannot be mended for the user."""
    bridges = any(map(is_address, server.args))
    # A container is given its variables among the arguments.
    settings = (*map("=".join, server.env.items()), *(arg.removeprefix("--env=") for arg in server.args))
    switch = _LISTENS.search(" ".join(server.args)) or next(filter(None, map(_SET_TO_LISTEN.fullmatch, settings)), None)
    if switch and not bridges:
        yield f"With “{switch[0].strip()}” it will not answer here. Drop that, or run it yourself and add its address."
    if host := next(filter(None, map(_EXAMPLE_HOST.search, (*server.env.values(), *server.args))), None):
        yield f"{one_line(host[1])} is only an example. Put your own address in its place."


def _respelled(text: str, dirs: Dirs) -> str:
    """Each host has its own way to write a variable."""
    text = _BARE_VARIABLE.sub(lambda found: f"${{{found[1] or found[2]}}}", text)
    text = text.replace("${userHome}", str(dirs.home))
    return re.sub(r"\$\{(?:pathSeparator|/)\}", lambda _: "\\" if dirs.system == "windows" else "/", text)


def _for_posix(server: Server, notes: list[str]) -> Server:
    words = without_cmd([server.command, *server.args])
    if len(words) <= len(server.args):
        if len(words) == 1:
            line = split(words[0], "windows")
            words, server = [line.command, *line.args], replace(server, env={**server.env, **line.env})
        notes.append("“cmd /c” is for Windows, and was left out.")
    if re.fullmatch(r"(?i)\w+\.(?:cmd|exe)", words[0]) and runtime_of(words[0]):
        notes.append(f"“{words[0]}” is “{stem(words[0])}” on this system.")
        words[0] = stem(words[0])
    return replace(server, command=words[0], args=tuple(words[1:]))


def _container_options(server: Server) -> Iterator[tuple[int, int]]:
    """Where each option of `docker run` starts and ends. What follows the image is the server's own."""
    args = server.args
    at = _after_run(server)
    while 0 < at < len(args) and args[at].startswith("-"):
        alone = _SWITCH.fullmatch(args[at]) or "=" in args[at] or re.match(r"-[a-z].", args[at])
        yield at, (at := at + (1 if alone else 2))


def _after_run(server: Server) -> int:
    runs = is_container_tool(server.command) and re.match(r"(container )?run ", " ".join(server.args[:3]))
    return server.args.index("run") + 1 if runs else 0


def _on_stdio(server: Server, notes: list[str]) -> Server:
    if not (first := _after_run(server)):
        return server
    args: list[str | None] = list(server.args)
    letters = ""
    for at, _ in _container_options(server):
        option = server.args[at].removesuffix("=true")
        short = {"--interactive": "-i", "--tty": "-t", "--detach": "-d", "--publish": "-p"}.get(option, option)
        if re.fullmatch(r"-[itdPqp]+", short):
            letters += short
            if (rest := re.sub("[td]", "", short)) != short:
                args[at] = None if rest == "-" else rest
    if "t" in letters:
        notes.append("-t was left out: a terminal would garble the server's messages.")
    if "d" in letters:
        notes.append("-d was left out: a detached container cannot be spoken to.")
    if "i" not in letters:
        args.insert(first, "-i")
        notes.append("-i was added: without it the container gets no messages.")
        if "p" in letters:
            notes.append("It publishes a port. If it serves HTTP there, start it yourself and add its address instead.")
    return replace(server, args=tuple(arg for arg in args if arg is not None))
