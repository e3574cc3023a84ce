"""From an entry to what can be added, which remembers where it came from."""

from dataclasses import replace

from mcp_desk.base.dirs import Dirs
from mcp_desk.base.exact_json import JsonObject
from mcp_desk.importing import server_json
from mcp_desk.importing.bundles.download import Downloaded
from mcp_desk.importing.proposal import Answers, Proposal
from mcp_desk.registry.entry import Entry
from mcp_desk.servers.server import Origin, Server


def ways_of(document: JsonObject, dirs: Dirs) -> tuple[Proposal, ...]:
    """Raises `DeskError` if it has none that can be used."""
    first = server_json.proposal(document, dirs)
    return replace(first, ways=()), *first.ways


def proposal_for(entry: Entry, registry: str, dirs: Dirs) -> Proposal:
    document = entry.document
    first, *others = (
        _from(Origin(registry, entry.name, entry.version, way.source, document), way) for way in ways_of(document, dirs)
    )
    return replace(first, ways=tuple(others))


def opened(way: Proposal) -> Proposal:
    """What a bundle runs and asks for is known only once it is here."""
    try:
        if way.prepare:
            way.prepare()
    except Downloaded as bundle:
        return bundle.proposal
    return way


def _from(origin: Origin, way: Proposal) -> Proposal:
    def build(answers: Answers) -> Server:
        server = way.build(answers)
        return replace(server, options=replace(server.options, origin=origin))

    def prepare() -> None:
        assert way.prepare
        try:
            way.prepare()
        except Downloaded as bundle:
            bundle.proposal = _from(origin, bundle.proposal)
            raise

    return replace(way, build=build, prepare=prepare if way.prepare else None)
