"""Servers that stand where their host does not look."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from mcp_desk.base.exact_json import Json, JsonObject
from mcp_desk.base.json_values import dig, object_at
from mcp_desk.doctor.cases import FileCase
from mcp_desk.doctor.finding import Finding, Fix, Severity
from mcp_desk.hosts.changes.plan import Draft, Edit, Plan, named, where
from mcp_desk.hosts.config import Config
from mcp_desk.hosts.entries.guessing import ADDRESS_KEYS, COMMAND_KEYS, translated
from mcp_desk.hosts.formats.editor import Flaw, Keys
from mcp_desk.hosts.table import HOSTS, exists

_TOP_KEYS = {"mcpserver", *(re.sub("[_-]", "", key.lower()) for host in HOSTS for key in host.servers_at)} - {
    "extensions"
}
"""Other programs have "extensions" that are no servers."""
_KEY = re.compile(r"(?i)(?:mcp|context|servers)[\w-]*")
_LARGEST = 2**20
"""A larger file is a host's own state, which nobody edits by hand, and parsing it again would be felt."""


def wrong_top_key(case: FileCase) -> Iterator[Finding]:
    for keys, entries in _strays(case.config).items():
        right, wrong = ".".join(case.place.servers_at), ".".join(keys)
        stand = f'under "{wrong}"' if keys else "at the top of the file"
        yield _about(
            list(entries),
            case.finding(
                "wrong-top-key",
                "error",
                f'{case.host.name} looks for servers under "{right}", not {stand}.',
                f"It does not see {named(list(entries))}.",
                f'Move them under "{right}".',
                _moving(case, keys),
            ),
        )


def wrong_file(case: FileCase) -> Iterator[Finding]:
    place, host = case.place, case.host
    if case.config.fault or place.project or case.hosts.files.settings.path_of(host.id):
        return
    mistaken = [path for path in host.mistaken_files(place.dirs) if exists(path)]
    for path in (*mistaken, *(place.others if host.other_files != "read" else ())):
        other = case.hosts.files.read(replace(place, path=path))
        names = [name for name, entry in other.entries.items() if entry.server and name not in case.config.raw]
        # An older file that was left behind holds the servers that the user has removed since.
        meant = not case.config.raw or _changed(path) > _changed(place.path)
        known = path in mistaken or host.other_files == "hidden"
        if not names or not (meant or known):
            continue
        severity: Severity = "error" if meant and known else "advice"
        yield _about(
            names,
            case.finding(
                "wrong-file",
                severity,
                f"{named(names)} {'is' if len(names) == 1 else 'are'} in a file that {host.name} "
                f"{'does' if known else 'may'} not read.",
                f"Written in: {other.place.shown}\n{host.name} reads: {place.shown}",
                "Copy what you want into the file that is read, and take the rest out of the other.",
                _copying(case, other, names, sure=severity == "error"),
            ),
        )


def untrusted_project(case: FileCase) -> Iterator[Finding]:
    host, project = case.host, case.place.project
    if not (host.trust and project and case.config.entries and host.installed(case.dirs)):
        return
    key, field, value = host.trust
    user = case.hosts.files.read(case.hosts.files.place(host.id))
    trusted = [
        Path(folder.removeprefix("\\\\?\\"))
        for folder, state in object_at(_top(user), key).items()
        if dig(state, field) == value
    ]
    if not user.fault and not any(each.is_relative_to(at) for at in trusted for each in (project, project.resolve())):
        yield case.finding(
            "untrusted-project",
            "advice",
            host.project_step,
            f'{user.place.shown} has no {field} = "{value}" for {project}.',
            f"Open the project in {host.name}, and trust it when it asks.",
        )


def _about(names: list[str], finding: Finding) -> Finding:
    return replace(finding, server=names[0]) if len(names) == 1 else finding


def _changed(path: Path) -> float:
    with suppress(OSError):
        return path.stat().st_mtime
    return 0


def _top(config: Config) -> JsonObject:
    with suppress(Flaw):
        return (
            {}
            if config.fault or len(config.content or b"") > _LARGEST
            else config.place.host.editor.parse(config.text, ()).entries
        )
    return {}


def _strays(config: Config) -> dict[Keys, JsonObject]:
    """Entries by the keys that they are under. One that is also in the right place is there for another host."""
    place = config.place
    only_servers = "mcp" in place.path.name or place.host.wipes
    others = set(filter(_is_top_key, _KEY.findall(config.source.text[:_LARGEST]))) - set(place.servers_at)
    worth_parsing = only_servers or others or any(map(_is_top_key, config.raw))
    top = _top(config) if worth_parsing and (place.shared or not place.project) else {}
    holders: dict[Keys, Json] = {(): top} if only_servers else {}
    for key, value in top.items():
        if _is_top_key(key) and isinstance(value, dict):
            holders |= {(key,): value} | {(key, inner): value[inner] for inner in value if _is_top_key(inner)}
    holders.pop(place.servers_at, None)
    found = {
        keys: {name: raw for name, raw in holder.items() if _is_entry(raw) and name not in config.raw}
        for keys, holder in holders.items()
        if isinstance(holder, dict) and not (place.host.bare_servers and place.shared and not keys)
    }
    return {keys: entries for keys, entries in found.items() if entries}


def is_nest(name: str, raw: Json) -> bool:
    """A whole file's content was pasted where one entry belongs."""
    return _is_top_key(name) and isinstance(raw, dict) and any(map(_is_entry, raw.values()))


def _is_top_key(key: str) -> bool:
    return key.lower().replace("_", "").replace("-", "") in _TOP_KEYS


def _is_entry(raw: Json) -> bool:
    return isinstance(raw, dict) and any(isinstance(raw.get(key), str | list) for key in (*COMMAND_KEYS, *ADDRESS_KEYS))


def _moving(case: FileCase, keys: Keys) -> Fix:
    place, editor = case.place, case.host.editor

    def plan() -> Plan:
        before = case.hosts.files.read(place)
        if not (entries := _strays(before).get(keys)):
            return Plan(plan, f"There is nothing to move in {where([place])}.")
        made, text = Plan(plan, f"Moved {named(list(entries))} to where {where([place])} looks."), before.repaired
        for name in entries:
            text = editor.remove(text, (*keys, name))
        for depth in range(len(keys), 0, -1):
            if keys[:depth] != place.servers_at and not editor.parse(text, keys[:depth]).entries:
                with suppress(Flaw):
                    text = editor.remove(text, keys[:depth]) if _has(case, text, keys[:depth]) else text
        draft = Draft(Config.of(place, before.kept_bom + text.encode()))
        for name, raw in entries.items():
            draft.put(name, _for_host(case, name, raw))
        draft.finish(made)
        made.edits = [Edit(before, edit.after) for edit in made.edits]
        return case.hosts.plan.masked(made)

    return Fix("Move them", lambda _: plan())


def _has(case: FileCase, text: str, keys: Keys) -> bool:
    """A TOML table goes with its last member."""
    return keys[-1] in case.host.editor.parse(text, keys[:-1]).entries


def _copying(case: FileCase, other: Config, names: list[str], *, sure: bool) -> Fix:
    def plan() -> Plan:
        made = Plan(plan, f"Copied {named(names)} to {where([case.place])}.")
        draft, source = Draft(case.hosts.files.read(case.place)), case.hosts.files.read(other.place)
        for name in names:
            if name in source.raw and name not in draft.config.raw:
                draft.put(name, _for_host(case, name, source.raw[name]))
        draft.finish(made)
        return case.hosts.plan.masked(made)

    return Fix("Copy them over", lambda _: plan(), sure=sure)


def _for_host(case: FileCase, name: str, raw: JsonObject) -> JsonObject:
    return (case.dialect.read(name, raw, {}).problem and translated(name, raw, case.place)) or raw
