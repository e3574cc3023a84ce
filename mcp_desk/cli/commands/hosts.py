"""`mcp-desk hosts`: the file that each host reads and what is in it, and the user's own paths and hosts."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

lazy from mcp_desk.base.errors import UsageError
lazy from mcp_desk.base.exact_json import JsonObject
lazy from mcp_desk.base.wording import one_line
lazy from mcp_desk.cli.output import say, show_json, show_table
lazy from mcp_desk.desk import Desk
lazy from mcp_desk.hosts.cell import invalid_entry
lazy from mcp_desk.hosts.config import Config
lazy from mcp_desk.hosts.settings import project_folder


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print an array with an object for each host")
    one = parser.add_mutually_exclusive_group()
    one.add_argument("--project", metavar="DIR", help="show this project's files, not the user's")
    one.add_argument("--set-path", nargs=2, metavar=("ID", "PATH"), help='use another file; "" for the usual one')
    one.add_argument("--add", nargs=2, metavar=("NAME", "PATH"), help="add a host of your own; needs --like")
    one.add_argument("--remove", metavar="ID", help="forget a host that you added; its file stays")
    parser.add_argument("--like", metavar="ID", help="the host whose format the added one has")


def run(desk: Desk, options: Namespace) -> int:
    files = desk.hosts.files
    if bool(options.add) != bool(options.like):
        raise UsageError("Give --add and --like together, as in: --add Work ~/work/mcp.json --like cursor")
    if files.settings.fault:
        raise files.settings.fault
    if options.remove is not None:
        name = files.host(options.remove).name
        files.settings.remove_custom(options.remove)
        say(f"Removed {name} from the hosts. Its file was not touched.")
    elif options.add:
        host = files.settings.add_custom(options.add[0], Path(options.add[1]), options.like)
        say(f"Added {host.name}, with the ID {host.id}.")
        _confirm(desk, host.id)
    elif options.set_path:
        host_id, path = options.set_path
        files.settings.set_path(host_id, Path(path) if path else None)
        _confirm(desk, host_id)
    else:
        project = None if options.project is None else project_folder(options.project, desk.dirs)
        configs = files.configs(project)
        if project:
            private = (files.read(files.private_place(host.id, project)) for host in files.table if host.private_at)
            configs += [config for config in private if config.raw]
        _show(sorted(configs, key=lambda config: not config.place.installed), as_json=options.json)
    return 0


def _confirm(desk: Desk, host_id: str) -> None:
    config = desk.hosts.files.read(desk.hosts.files.place(host_id))
    missing = ", which does not exist yet" if config.content is None and not config.fault else ""
    say(f"The file of {config.place.host.name} is now {config.place.shown}{missing}.")
    _warn(config)


def _show(configs: list[Config], *, as_json: bool) -> None:
    if as_json:
        show_json([_described(config) for config in configs])
        return
    rows = [(config.place.host.id, config.place.host.name, config.place.shown, _held(config)) for config in configs]
    show_table([("ID", "HOST", "FILE", "SERVERS"), *([one_line(cell, most=1000) for cell in row] for row in rows)])
    for config in configs:
        _warn(config)


def _warn(config: Config) -> None:
    place = config.place
    invalid = [invalid_entry(place, name, entry) for name, entry in config.entries.items() if entry.problem]
    for fault in filter(None, (_fault(config), *invalid)):
        say(f"Warning: {fault}")
    for other in place.others:
        choose = "" if place.project else f" To use it instead: mcp-desk hosts --set-path {place.host.id} PATH"
        say(f"Note: {place.host.name} also has {place.dirs.short(other)}, whose servers are not listed.{choose}")


def _held(config: Config) -> str:
    if config.fault:
        return "(the file has an error)"
    marks = {
        name: " (invalid)" if e.problem else " (off)" if e.off else " (watched)" if e.watched else ""
        for name, e in config.entries.items()
    }
    return ", ".join(name + mark for name, mark in marks.items()) or (
        "-" if config.place.installed else "(not installed)"
    )


def _fault(config: Config) -> str:
    return config.fault.message if config.fault else config.hazard


def _described(config: Config) -> JsonObject:
    place = config.place
    return {
        "id": place.host.id,
        "name": place.host.name,
        "installed": place.installed,
        "custom": place.host.custom,
        "scope": "project" if place.shared else "private" if place.project else "user",
        "file": str(place.path),
        "exists": config.content is not None or config.fault is not None,
        "other_files": [str(path) for path in place.others],
        "fault": _fault(config),
        "servers": [
            {"name": name, "off": each.off, "watched": each.watched, "problem": each.problem}
            for name, each in config.entries.items()
        ],
    }
