"""A registry's server.json as a proposal: each package and each remote address is one way to run the server."""

import os
import re
from dataclasses import replace
from enum import IntEnum

from mcp_desk.base.dirs import Dirs
from mcp_desk.base.errors import ServerError, UsageError
from mcp_desk.base.exact_json import Json, JsonObject
from mcp_desk.base.json_values import object_at
from mcp_desk.base.wording import listing, one_line
from mcp_desk.importing.bundles import download
from mcp_desk.importing.declared import environment_notes, key_of, list_at, object_of, said, text_of
from mcp_desk.importing.proposal import Answers, Input, Proposal
from mcp_desk.importing.runners import RUNNERS, image_of
from mcp_desk.importing.server_settings import Setting, Settings, pairs_of, respelled, words_of
from mcp_desk.servers.commandline import join
from mcp_desk.servers.launch import find_program
from mcp_desk.servers.naming import suggest_name
from mcp_desk.servers.server import Server, Transport

_MOST_WAYS = 50
_TRANSPORTS: dict[str, Transport] = dict.fromkeys(("streamablehttp", "streamable", "http"), "http")
_TRANSPORTS |= {"sse": "sse", "stdio": "stdio"}


class _Rank(IntEnum):
    INSTALLED = 0
    REMOTE = 1
    OLDER_REMOTE = 2
    BUNDLE = 3
    NOT_INSTALLED = 4
    STARTED_BY_HAND = 5


def proposal(document: JsonObject, dirs: Dirs) -> Proposal:
    """The best way, with the others as its `ways`. Raises `UsageError` if there is none."""
    wrapped = isinstance(document.get("server"), dict)
    entry = respelled(document["server"] if wrapped else document)
    name, shown = _name(entry), said(entry, "name", 100) or "This server.json"
    ranked, notes = [], []
    for key, read in (("packages", _package), ("remotes", _remote)):
        for item in list_at(entry, key, _MOST_WAYS):
            try:
                rank, way = read(name, object_of(item), dirs)
                way.build({}).check()
                ranked.append((rank, way))
            except UsageError as error:
                notes.append(f"{_called(item, key)} was left out. {one_line(error.message, 400)}")
    if not ranked:
        cause = " ".join(notes[:5]) or "It lists no package and no remote address."
        raise UsageError(f"{shown} cannot be added. {cause} Its README may give a command to paste instead.")
    official = object_at(object_at(document, "_meta"), "io.modelcontextprotocol.registry/official")
    if (status := official.get("status") or entry.get("status")) in ("deprecated", "deleted"):
        notes.insert(0, f"The registry lists it as {status}.")
    best, *others = (
        replace(way, description=said(entry, "description"), notes=(*way.notes, *notes))
        for _, way in sorted(ranked, key=lambda each: each[0])
    )
    return replace(best, ways=tuple(others))


def _name(entry: JsonObject) -> str:
    """Of io.github.acme/weather-mcp, weather. Of com.acme/mcp, acme."""
    owner, _, name = said(entry, "name", 200).rpartition("/")
    path = "/".join(re.sub(r"[\W_]+", "-", part) for part in (*owner.split(".")[1:], name))
    return suggest_name(f"./{path}/", ())[:60]


def _called(item: Json, key: str) -> str:
    item = object_of(item)
    what = said(item, "identifier", 80) or said(item, "name", 80) or said(item, "url", 80)
    kind = "package" if key == "packages" else "address"
    return f"The {kind} {what}" if what else f"One {kind}"


def _package(name: str, item: JsonObject, dirs: Dirs) -> tuple[_Rank, Proposal]:
    kind = text_of(item.get("registryType") or item.get("registryName")).strip().lower()
    identifier = text_of(item.get("identifier") or item.get("name")).strip()
    if kind == "mcpb":
        return _Rank.BUNDLE, download.proposal(name, identifier, text_of(item.get("fileSha256")), dirs)
    if not (runner := RUNNERS.get("oci" if kind == "docker" else kind)):
        known = listing([*RUNNERS, "mcpb"])
        raise UsageError(f"MCP Desk runs {known} packages, and this one’s type is “{one_line(kind, 40)}”.")
    package = runner.package(identifier, *(text_of(item.get(key)).strip() for key in ("version", "registryBaseUrl")))
    settings = Settings()
    before, after = settings.arguments(item, "runtimeArguments"), settings.arguments(item, "packageArguments")
    variables = settings.pairs(item, "environmentVariables")

    def build(answers: Answers) -> Server:
        words, env = runner.arguments(package, words_of(before, answers), pairs_of(variables, answers))
        own = words_of(after, answers)
        return Server(name, runner.command, (*(words if own or words[-1] != "--" else words[:-1]), *own), env)

    notes = environment_notes(settings.fixed)
    target = image_of(package) if runner.command == "docker" else package.pinned
    pin = re.search(r"(?<=.)[@:](?!latest$)([^/]+)$", target)
    if not (pin and any(word.endswith(pin[1]) for word in build({}).args)):
        notes.append("It is not pinned to a version, so the newest one runs.")
    if package.registry:
        notes.append(f"It comes from {package.registry}, not from the usual registry.")
    if (hint := said(item, "runtimeHint", 40)) not in ("", runner.command):
        notes.append(f"Its author suggests {hint}. MCP Desk runs it with {runner.command}.")
    way = Proposal(name, runner.title, build, tuple(settings.inputs.values()), notes=tuple(notes))
    transport = item.get("transport") or "stdio"
    if _transport(transport if isinstance(transport, dict) else {"type": transport}) != "stdio":
        return _Rank.STARTED_BY_HAND, _listening(way, object_of(transport), [*before, *after, *variables], dirs)
    try:
        find_program(runner.command, dirs.env.get("PATH", os.defpath), dirs.home)
    except ServerError:
        return _Rank.NOT_INSTALLED, way
    return _Rank.INSTALLED, way


def _listening(way: Proposal, transport: JsonObject, settings: list[Setting], dirs: Dirs) -> Proposal:
    """A host either starts a program and talks on its stdio, or connects to an address. It never does both."""
    known = {each.key: each.default for each in way.inputs}
    known |= {key_of(each.name): tuple(each.values({})) for each in settings if each.name}
    variables = {
        found: {"isRequired": True, "default": [each for each in known[key_of(found)] if not each.startswith("<")]}
        for found in re.findall(r"\{([\w.-]+)\}", text_of(transport.get("url")))
        if key_of(found) in known
    }
    _, remote = _remote(way.name, transport | {"variables": variables | object_at(transport, "variables")}, dirs)
    started = way.build({})
    line = join([started.command, *started.args], dirs.system)
    env = f", with {listing([f'{key}={value}' for key, value in started.env.items()])}" if started.env else ""
    note = f"This package listens on an address, so neither MCP Desk nor a host starts it. Start it yourself{env}: "
    notes = (one_line(note + line, 2000), *dict.fromkeys((*way.notes, *remote.notes)))
    return replace(remote, source=f"{way.source} that you start yourself", notes=notes)


def _remote(name: str, item: JsonObject, dirs: Dirs) -> tuple[_Rank, Proposal]:
    transport, url = _transport(item), text_of(item.get("url")).strip()
    if transport == "stdio" or not re.match(r"(?i)https?://\S+$|\{\S+$", url):
        raise UsageError("It has no web address.")
    settings = Settings()
    declared = {"value": url, "variables": item.get("variables"), "isRequired": True}
    address, headers = settings.setting("", "url", declared, undeclared=True), settings.pairs(item, "headers")

    def build(answers: Answers) -> Server:
        url = "".join(address.values(answers))
        url = f"https://{url}" if isinstance(address.parts[0], Input) and "://" not in url else url
        return Server(name, transport=transport, url=url, headers=pairs_of(headers, answers))

    source = "Remote server" if transport == "http" else "Remote server (SSE)"
    way = Proposal(name, source, build, tuple(settings.inputs.values()), notes=tuple(environment_notes(settings.fixed)))
    return _Rank.REMOTE if transport == "http" else _Rank.OLDER_REMOTE, way


def _transport(item: JsonObject) -> Transport:
    kind = text_of(item.get("type") or item.get("transportType")) or ("http" if item.get("url") else "stdio")
    if transport := _TRANSPORTS.get(re.sub("[-_ ]", "", kind.lower())):
        return transport
    raise UsageError(f"Its transport, “{one_line(kind, 40)}”, is not one that MCP Desk speaks.")
