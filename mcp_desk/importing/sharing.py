"""A server as a snippet or an install link for someone else: no secret, no keychain reference and no launcher."""

import re
from collections.abc import Iterator
from dataclasses import replace

from mcp_desk.base import exact_json
from mcp_desk.base.dirs import Dirs
from mcp_desk.base.errors import UsageError
from mcp_desk.base.exact_json import JsonObject
from mcp_desk.base.wording import listing, one_line
from mcp_desk.client.bridge.command import bridged_name
from mcp_desk.hosts.config import Config, Place
from mcp_desk.hosts.entries.commands import RUNNERS
from mcp_desk.hosts.entries.dialect import texts, with_texts
from mcp_desk.hosts.entries.launched import without_launcher
from mcp_desk.hosts.entries.losses import losses, refuse_secret_paths
from mcp_desk.hosts.formats.json_editor import JsonEditor
from mcp_desk.hosts.formats.json_folding import Folded
from mcp_desk.hosts.table import HOSTS, Host
from mcp_desk.importing.bundles import unpacked
from mcp_desk.importing.share_links import LINKS
from mcp_desk.servers.own_command import own_words
from mcp_desk.servers.placeholders import PLACEHOLDER
from mcp_desk.servers.runtimes import stem
from mcp_desk.servers.secrets import SHORTEST, looks_secret
from mcp_desk.servers.server import Server
from mcp_desk.servers.vault import REFERENCE, new_reference
from mcp_desk.suites.portable import secrets_as_variables
from mcp_desk.suites.saved import variable_name

_INPUT = re.compile(r"\$\{input:([^}]*)\}")
_SCHEME = re.compile(r"(?i)(Bearer|Basic|Token) +")
_PATH = re.compile(r"(?:^|=)((?:~|\.\.?|[A-Za-z]:)[/\\].*|/[^/].*)")
_KEY_IN_PATH = re.compile(r"(?<=/)(?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[\w=-]{24,})(?=[/?#]|$)", re.ASCII)
_THIS_MACHINE = re.compile(r"(?i)https?://([^/]*@)?(localhost|127\.[\d.]+|0\.0\.0\.0|\[::1\])([:/]|$)")


def snippet(server: Server, host: Host, dirs: Dirs) -> str:
    """A whole config file of that host, with this one server in it."""
    shared = _Shared(server, host, dirs)
    if not isinstance(host.editor, JsonEditor):
        return host.editor.put("", (*host.servers_at, server.name), shared.entry).strip()
    content = {server.name: shared.entry}
    for key in reversed(host.servers_at):
        content = {key: content}
    return exact_json.dumps(shared.inputs | content, indent=2)


def link(server: Server, host: Host, dirs: Dirs) -> str:
    if host.id not in LINKS:
        others = listing([each.name for each in HOSTS if each.id in LINKS])
        raise UsageError(f"{host.name} has no install link. {others} have one; for {host.name}, share a snippet.")
    shared = _Shared(server, host, dirs)
    return LINKS[host.id](server.name, shared.entry | shared.inputs)


def notes(server: Server, host: Host, dirs: Dirs, *, link: bool = False) -> list[str]:
    """What its snippet or its link leaves out, and what will not work on another machine."""
    shared = _Shared(server, host, dirs)
    asks_all = link and host.id == "goose" and "envs" in shared.entry
    return shared.notes + ["Goose asks for each variable of a link, and shows its value only as a hint."] * asks_all


class _Shared:
    def __init__(self, server: Server, host: Host, dirs: Dirs) -> None:
        self.notes: list[str] = []
        self._host = host
        self._asks = bool(host.dialect.private and re.fullmatch(host.dialect.private, "${input:x}"))
        server = self._blanked(self._by_itself(server))
        self.notes += _ties(server, dirs)
        told = server
        if server.transport not in host.dialect.types:
            server = _through_mcp_remote(server)
            told = replace(server, args=server.args[:3])  # mcp-remote itself fills in the variables of its headers
            self.notes.append(f"{host.name} cannot reach it by itself, so it uses mcp-remote, which needs Node.js.")
        self.entry = host.dialect.write(server, None, {})
        names = dict.fromkeys(_INPUT.findall("\n".join(texts(server))))
        asked = [{"type": "promptString", "id": name, "description": name, "password": True} for name in names]
        self.inputs: JsonObject = {"inputs": asked} if asked else {}
        config = Config(Place(host, host.user_file(dirs), None, dirs), None, Folded(exact_json.dumps(self.inputs)))
        self.notes += losses(told, host.dialect.write(told, None, {}), config)

    def _by_itself(self, server: Server) -> Server:
        """Without what MCP Desk adds to an entry so that it starts on this machine."""
        server = without_launcher(server)
        if name := bridged_name(server.command, server.args):
            raise UsageError(f"“{server.name}” is only MCP Desk’s bridge to “{name}”. Share that server instead.")
        command, args = server.command, server.args
        if (folders := own_words(command, args, "serve")) is not None:
            command, args = "mcp-desk", ("serve", *folders)
            self.notes.append("It is a toolbox, so it needs MCP Desk and a copy of its folder.")
        elif stem(command) == "node" and args and (script := re.search(r"[/\\](np[mx])-cli\.js$", args[0])):
            command, args = script[1], args[1:]
        elif stem(command) in RUNNERS:
            command = stem(command)
        env = {name: value for name, value in server.env.items() if name.upper() != "PATH" or "${" in value}
        if len(env) < len(server.env):
            self.notes.append("Its PATH suits only this machine, and was left out.")
        return replace(server, command=command, args=args, env=env)

    def _blanked(self, server: Server) -> Server:
        refuse_secret_paths(server)
        hidden, names = secrets_as_variables(with_texts(_without_secret_defaults(server), _with_key_marked))
        used: dict[str, None] = {}

        def blank(name: str) -> str:
            used[name] = None
            return f"${{input:{name}}}" if self._asks else _blank(name)

        def blanked(text: str) -> str:
            text = _INPUT.sub(lambda found: blank(found[1]), text)
            return PLACEHOLDER.sub(lambda found: blank(found["name"]) if found["name"] in names else found[0], text)

        headers = dict(hidden.headers)
        for name, value in server.headers.items():
            if (scheme := _SCHEME.match(value)) and PLACEHOLDER.fullmatch(headers[name]):
                headers[name] = scheme[0] + headers[name]
        hidden = with_texts(replace(hidden, headers=headers), blanked)
        if used:
            what = listing([name if self._asks else _blank(name) for name in used])
            how = f"{self._host.name} asks for {what}" if self._asks else f"Whoever adds it fills in {what}"
            self.notes.append(f"Its secrets were left out. {how}.")
        if any(name.lower() == "authorization" and REFERENCE.fullmatch(text) for name, text in server.headers.items()):
            self.notes.append("The Authorization header takes its whole value, with any “Bearer” before the token.")
        return hidden


def _blank(name: str) -> str:
    return f"<YOUR_{variable_name(name)}>"


def _with_key_marked(text: str) -> str:
    """Hosted servers often take their key as a part of the address, where no name gives it away."""

    def mark(found: re.Match[str]) -> str:
        is_random = len(re.findall(r"[A-Za-z]\d|[a-z][A-Z]", found[0])) > 3
        return new_reference() if is_random else found[0]

    start = re.match(r"(?i)https?://[^/]*", text)
    return start[0] + _KEY_IN_PATH.sub(mark, text[start.end() :]) if start else text


def _without_secret_defaults(server: Server) -> Server:
    """As in ${API_KEY:-the key itself}."""

    def bare(text: str, setting: str = "") -> str:
        def one(found: re.Match[str]) -> str:
            default = (found["default"] or "").ljust(SHORTEST, "x")
            secret = found["default"] and any(looks_secret(name, default) for name in (found["name"], setting))
            return f"${{{found['name']}}}" if secret else found[0]

        return PLACEHOLDER.sub(one, text)

    flags = ("", *(arg if arg.startswith("-") else "" for arg in server.args))
    return replace(
        server,
        args=tuple(map(bare, server.args, flags, strict=False)),
        env={name: bare(value, name) for name, value in server.env.items()},
        headers={name: bare(value, name) for name, value in server.headers.items()},
        url=bare(server.url),
    )


def _ties(server: Server, dirs: Dirs) -> Iterator[str]:
    """To this machine."""
    paths = dict.fromkeys(found[1] for text in texts(server) if (found := _PATH.search(text)))
    if any(str(unpacked.home(dirs)) in text for text in texts(server)):
        yield "It runs from a bundle that is unpacked on this machine. Share the .mcpb file instead."
    elif paths:
        shown = [one_line(path, 80) for path in paths]
        yield f"Another machine may not have {listing(shown if len(shown) < 5 else [*shown[:3], 'other paths'])}."
    if _THIS_MACHINE.match(server.url):
        yield "Its address is this machine’s own, so others need to run the server themselves."
    if server.options.hidden_tools:
        yield "The tools that you hid are not hidden in the copy."


def _through_mcp_remote(server: Server) -> Server:
    """A header's value goes in a variable, since some hosts on Windows break an argument at its spaces."""
    args, env = ["-y", "mcp-remote", server.url], {}
    if server.transport == "sse":
        args += ("--transport", "sse-only")
    if server.url.lower().startswith("http://") and not _THIS_MACHINE.match(server.url):
        args.append("--allow-http")
    for name, value in server.headers.items():
        env[variable := variable_name(name, "header")] = value
        args += ("--header", f"{name}:${{{variable}}}")
    return Server(server.name, "npx", tuple(args), env)
