"""Keys that a host passes over without a word."""

import re
from collections.abc import Iterator

from mcp_desk.base import exact_json
from mcp_desk.base.exact_json import JsonObject
from mcp_desk.base.wording import listing
from mcp_desk.doctor import fixes
from mcp_desk.doctor.cases import Case
from mcp_desk.doctor.finding import Finding, Fix
from mcp_desk.hosts.entries.guessing import SWITCHES
from mcp_desk.hosts.entries.shapes import without

_MEANT = {
    "env": ("env", "envs", "environment", "Env"),
    "args": ("args", "arguments", "argv", "arg"),
    "headers": ("headers", "http_headers"),
}


def misnamed(case: Case) -> Iterator[Finding]:
    for part in ("headers",) if case.runs.remote else ("env", "args"):
        right, kind = case.dialect.keys.get(part), list if part == "args" else dict
        for key in _MEANT[part]:
            if not (right and key != right and (value := case.raw.get(key)) and isinstance(value, kind)):
                continue
            if case.dialect.shape.plain(case.raw).get(right) != value:  # else it is there for another host
                problem = f'{case.host.name} ignores "{key}". Its key for that is "{right}".'
                evidence, fix = _shown(case, key), _renaming(case, key, right)
                yield case.finding("ignored-key", "error", problem, evidence, f'Rename it "{right}".', fix)


def ignored(case: Case) -> Iterator[Finding]:
    host, dialect = case.host.name, case.dialect
    for key, value in SWITCHES:
        if key in dialect.ignores and case.raw.get(key) is value:
            remedy = "Use its own switch." if dialect.off else f"Switch it off in {host}, or remove the entry."
            problem = f'{host} ignores "{key}", and starts the server all the same.'
            yield case.finding("ignored-key", "advice", problem, _shown(case, key), remedy, _switching(case, key))
    if "envFile" in dialect.ignores and case.raw.get("envFile"):
        problem = f'{host} ignores "envFile", so the server does not get those variables.'
        remedy = f'Put them under "{dialect.keys["env"]}".'
        yield case.finding("ignored-key", "error", problem, _shown(case, "envFile"), remedy)
    env = case.entry.server.env if case.entry.server and dialect.ignored_env else {}
    if dropped := [name for name in env if re.fullmatch(dialect.ignored_env, name)]:
        problem = f"{host} does not let an entry set {listing(dropped)}."
        yield case.finding("ignored-key", "advice", problem, "", "Give full paths, or start it through a script.")


def ignored_folder(case: Case) -> str:
    """The entry's "cwd", if its host is known to start the server elsewhere."""
    ignores = "cwd" in case.dialect.ignores or (case.place.shared and not case.dialect.shared_cwd)
    return folder if ignores and not case.runs.cwd and isinstance(folder := case.raw.get("cwd"), str) else ""


def folder_fix(case: Case, folder: str) -> Fix:
    def change(raw: JsonObject) -> JsonObject:
        return fixes.in_folder(without(raw, "cwd"), case.place, case.name, folder)

    return case.fix("Start it there through MCP Desk", "Gave the folder to MCP Desk’s launcher", change, sure=False)


def _shown(case: Case, key: str) -> str:
    return exact_json.dumps({key: case.raw[key]})[1:-1]


def _renaming(case: Case, key: str, right: str) -> Fix:
    def change(raw: JsonObject) -> JsonObject:
        value, rest = raw.get(key), without(raw, key)
        if isinstance(value, list):
            return fixes.with_command(rest, case.place, [*fixes.command_of(rest, case.place), *map(str, value)])
        return fixes.with_fields(rest, case.place, lambda f: f | {right: (value or {}) | (f.get(right) or {})})

    return case.fix(f'Rename it "{right}"', f'Renamed "{key}" to "{right}"', change)


def _switching(case: Case, key: str) -> Fix:
    if not (off := case.dialect.off):
        return case.removal()
    return case.fix("Switch it off", "Set the off switch", lambda raw: without(raw, key) | dict([off]))
