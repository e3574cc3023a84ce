"""`mcp-desk discover`: search the registry, add a server from it, and keep such servers up to date."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from functools import partial

lazy from mcp_desk.base.errors import ServerError, UsageError
lazy from mcp_desk.base.exact_json import JsonObject
lazy from mcp_desk.base.wording import count, listing, one_line
lazy from mcp_desk.cli.common import proposals
lazy from mcp_desk.cli.common.adding_options import adding_arguments
lazy from mcp_desk.cli.output import read_secret, say, show, show_json, show_table
lazy from mcp_desk.desk import Desk
lazy from mcp_desk.importing.adding import preview, problems
lazy from mcp_desk.registry.entry import Entry
lazy from mcp_desk.registry.ranking import ranked
lazy from mcp_desk.registry.registry import Registry
lazy from mcp_desk.registry.update import Update
lazy from mcp_desk.registry.ways import proposal_for
lazy from mcp_desk.servers.commandline import join


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("words", metavar="WORDS", nargs="*", help="what to look for in names, titles and descriptions")
    parser.add_argument("--limit", type=int, default=30, metavar="N", help="how many to list (default: 30)")
    parser.add_argument("--refresh", action="store_true", help="fetch the whole list first, to search all descriptions")
    job = parser.add_mutually_exclusive_group()
    job.add_argument("--add", metavar="NAME", help="add this entry, such as com.example/weather")
    job.add_argument("--updates", action="store_true", help="list the added servers that have a newer version")
    job.add_argument("--update", metavar="SERVER", help="move a server of the library to its latest version")
    adding_arguments(parser)


def run(desk: Desk, options: Namespace) -> int:
    if options.limit < 1:
        raise UsageError("--limit is a whole number from 1 up.")
    named = options.add is not None or options.update is not None
    if options.words and (named or options.updates):
        raise UsageError("Either search for words, or give one of --add, --updates and --update.")
    if not named and (options.set or options.secret or options.name or options.way != 1):
        raise UsageError("--set, --secret, --name and --way go with --add NAME.")
    registry = desk.registry
    registry.load()
    if options.add is not None:
        return _add(desk, registry, options)
    if options.update is not None:
        return _update(desk, registry, options)
    return (_list_updates if options.updates else _search)(desk, registry, options)


def _ask(registry: Registry, ask: Callable[[], object], *, known: Callable[[], object]) -> None:
    """A failure is only a warning if something is `known` without the answer."""
    try:
        ask()
    except ServerError as error:
        if not known():
            raise
        say(f"Warning: {error.message} This is from the list as it was {registry.age}.")
    if registry.fault:
        say(f"Warning: {registry.fault.message}")


def _search(desk: Desk, registry: Registry, options: Namespace) -> int:
    typed = " ".join(options.words).strip()

    def ask() -> None:
        if options.refresh or (registry.stale and registry.progress.current):  # then only changes are fetched
            registry.read_list()
        elif typed:
            registry.search(typed)
        elif registry.stale and (len(registry.entries) < options.limit or not registry.progress.cursor):
            registry.read_list(enough=options.limit)

    _ask(registry, ask, known=lambda: registry.entries)
    added: dict[str, list[str]] = {}
    for server in desk.library.servers().values():
        if origin := registry.origin_of(server):
            added.setdefault(origin.name, []).append(server.name)
    found = ranked(registry.entries.values(), typed, added)
    shown = found[: options.limit]
    if options.json:
        show_json([_as_json(entry, added.get(entry.name, [])) for entry in shown])
    elif shown:
        show_table([_as_row(entry, entry.name in added) for entry in shown])
    if len(shown) < len(found):
        say(f"These are the first {len(shown):,} of {len(found):,}. --limit N lists more.")
    elif not found:
        say(f"Nothing matches “{one_line(typed, 60)}”." if typed else "The registry lists no servers.")
    if not registry.progress.current:
        say("Only part of the list is here. --refresh fetches all of it, so that every description is searched.")
    if registry.malformed:
        say(f"Warning: {count(registry.malformed, 'entry', 'entries')} could not be read.")
    return 0


def _as_row(entry: Entry, added: bool) -> tuple[str, ...]:
    marks = ("[added] " if added else "") + ("[deprecated] " if entry.status == "deprecated" else "")
    return entry.name, one_line(entry.version, 20), marks + one_line(entry.description, 100)


def _as_json(entry: Entry, added: list[str]) -> JsonObject:
    facts = {key: value for key, value in entry._asdict().items() if key != "text"}
    return facts | {"added": added, "server": entry.document}


def _entry(registry: Registry, name: str) -> Entry:
    if "/" in name:
        _ask(registry, partial(registry.look_up, [name]), known=lambda: name in registry.entries)
    if not (entry := registry.entries.get(name)) or entry.status == "deleted":
        close = [each.name for each in ranked(registry.entries.values(), name.rpartition("/")[2])[:3]]
        hint = f"Did you mean {listing(close, 'or')}?" if close and name else "`mcp-desk discover WORDS` finds names."
        raise UsageError(f"The registry has no entry named “{one_line(name)}”. {hint}")
    if entry.status == "deprecated":
        say(f"Warning: {name} is deprecated. {entry.status_message}".strip())
    return entry


def _add(desk: Desk, registry: Registry, options: Namespace) -> int:
    proposal = proposal_for(_entry(registry, options.add.strip()), registry.address, desk.dirs)
    return proposals.add(desk, [proposal], options)


def _list_updates(desk: Desk, registry: Registry, options: Namespace) -> int:
    origins = {name: origin for name, each in desk.library.servers().items() if (origin := each.options.origin)}
    here = {name: origin for name, origin in origins.items() if origin.registry == registry.address}
    for name in origins.keys() - here.keys():
        say(f"Warning: {name} came from {origins[name].registry}, which is not the registry in the settings.")
    names = [origin.name for origin in here.values()]
    _ask(registry, partial(registry.look_up, names), known=lambda: set(names) <= registry.entries.keys())
    rows = []
    for name, origin in here.items():
        if warning := registry.warning_about(origin):
            say(f"Warning: {warning}")
        if newer := registry.newer(desk.server(name)):
            rows.append((name, origin.name, origin.version, newer.version))
    if options.json:
        show_json([dict(zip(("server", "name", "version", "latest"), row, strict=True)) for row in rows])
    elif rows:
        show_table([(server, name, f"{version} -> {latest}") for server, name, version, latest in rows])
    if rows:
        say(f"To update one: {join(['mcp-desk', 'discover', '--update', rows[0][0]], desk.dirs.system)}")
    else:
        say("There are no updates." if here else "No server in the library came from this registry.")
    return 0


def _answers(keys: list[str], options: Namespace) -> dict[str, tuple[str, ...]]:
    pairs = [pair.partition("=")[::2] for pair in options.set]
    if not {*dict(pairs), *options.secret} <= set(keys):
        raise UsageError(f"The new version asks for {f'only {listing(keys)}' if keys else 'nothing new'}.")
    pairs += [(key, read_secret(key)) for key in options.secret]
    return {key: tuple(value for other, value in pairs if other == key) for key, _ in pairs}


def _update(desk: Desk, registry: Registry, options: Namespace) -> int:
    if options.name or options.way != 1:
        raise UsageError("An update keeps the server’s name and its way to run. Leave out --name and --way.")
    server = desk.server(options.update)
    if not (origin := registry.origin_of(server)):
        raise UsageError(f"{server.name} was not added from {registry.address}, so no versions of it are known.")
    entry = _entry(registry, origin.name)
    if not registry.newer(server):
        say(f"{origin.version} is the latest version of {server.name}.")
        if options.json:
            show_json(None)
        return 0
    update = Update(server, entry, desk.dirs)
    answers = _answers([each.key for each in update.proposal.inputs], options)
    if options.json:
        show_json(preview(update.proposal, answers).to_json())
    else:
        show(update.diff(answers))
    for note in update.proposal.notes:
        say(f"Note: {note}")
    if options.dry_run:
        say("This was a dry run: nothing was changed.")
        return 0
    if lacking := problems(update.proposal, answers):
        how = f"Give {listing(list(lacking))} with --set KEY=VALUE, or a secret with --secret KEY."
        raise UsageError(f"Nothing was changed. {' '.join(lacking.values())} {how}")
    desk.save(after := update.finished(answers, plain=options.plain), server)
    say(f"Updated {server.name} from {origin.version} to {entry.version}.")
    if places := desk.hosts.files.outdated(server, after):
        hosts = [word for place in places for word in ("--host", place.host.id)]
        line = join(["mcp-desk", "register", server.name, *hosts, "--replace"], desk.dirs.system)
        say(f"The old version is still in {listing([place.host.name for place in places])}. To update there: {line}")
    return 0
