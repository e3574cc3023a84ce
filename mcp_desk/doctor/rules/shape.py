"""An entry that its host skips or misreads."""

import re
from collections.abc import Iterator

from mcp_desk.base import exact_json
from mcp_desk.base.exact_json import Json, JsonObject
from mcp_desk.doctor import fixes
from mcp_desk.doctor.cases import Case
from mcp_desk.doctor.finding import Finding, Fix
from mcp_desk.doctor.rules.misplaced import is_nest
from mcp_desk.hosts.changes.plan import Draft, Plan, where
from mcp_desk.hosts.entries.guessing import translated, understood
from mcp_desk.hosts.formats.numbers import as_text, as_typed
from mcp_desk.servers.server import Server

_HOLD_TEXTS = ("args", "command", "env", "envs", "environment", "headers", "http_headers")


def invalid(case: Case) -> Iterator[Finding]:
    entry, host, place = case.entry, case.host, case.place
    if not entry.problem or entry.repairable or is_nest(case.name, entry.raw):
        return
    evidence = exact_json.dumps(as_typed(entry.raw))[:2000]
    worse = f" Until then {host.name} may reject the whole file." if host.fragile else ""
    said = f"{host.name} cannot use this entry: {entry.problem}."
    meant = understood(case.name, entry.raw, place.dirs.system)
    if entry.server and not case.dialect.read(case.name, _quoted(case.raw, case), {}).problem:
        fix = case.fix("Put it in quotes", "Put the values in quotes", lambda raw: _quoted(raw, case))
        yield case.finding("not-text", "error", said, evidence, f"Put numbers, true and false in quotes.{worse}", fix)
    elif meant and meant.server and meant.server.transport not in case.dialect.types:
        kind = "an SSE server" if "http" in case.dialect.types else "a URL"
        remedy = f"Reach it through MCP Desk’s bridge.{worse}"
        problem = f"{host.name}’s file cannot hold {kind}."
        yield case.finding("remote-not-accepted", "error", problem, evidence, remedy, _bridging(case, meant.server))
    elif meant and meant.server and translated(case.name, entry.raw, place):
        dropped = ("command", "args", "env", "cwd") if meant.server.remote else ("url", "headers")
        fix = case.fix(
            f"Rewrite it for {host.name}",
            "Rewrote the entry",
            lambda raw: translated(case.name, raw, place) or raw,
            sure=not any(map(case.raw.get, dropped)),
        )
        yield case.finding("wrong-dialect", "error", said, evidence, f"Spell it as {host.name} does.{worse}", fix)
    else:
        yield case.finding("invalid-entry", "error", said, evidence, f"Mend it or remove it.{worse}", case.removal())


def name(case: Case) -> Iterator[Finding]:
    host = case.host
    safe = re.sub(r"[^A-Za-z0-9]+", "-", case.name).strip("-") or "server"
    if case.name in host.reserved:
        problem = f"{host.name} keeps the name “{case.name}” for itself."
        yield case.finding("server-name", "error", problem, "", "Rename it.", *_renaming(case, f"my-{safe}"))
    elif host.names and not re.fullmatch(host.names[0], case.name.replace("_", "-")):
        problem, remedy = f"{host.name} may not take this name.", f"A safe one has only {host.names[1]}."
        yield case.finding("server-name", "advice", problem, "", remedy, *_renaming(case, safe))


def no_args(case: Case) -> Iterator[Finding]:
    if case.dialect.needs_args and not case.runs.remote and "args" not in case.dialect.shape.plain(case.raw):
        fix = case.command_fix("Add it", 'Added an empty "args"', list)
        problem = f'{case.host.name} needs "args", even if it is empty.'
        yield case.finding("missing-args", "error", problem, exact_json.dumps(case.raw), "Add an empty list.", fix)


def transport(case: Case) -> Iterator[Finding]:
    server, dialect = case.runs, case.dialect
    untyped = dialect.untyped == "sse" and dialect.type_key not in dialect.shape.plain(case.raw)
    if server.remote and untyped and re.search(r"/mcp/?(\?|$)", server.url):
        typed = {dialect.type_key: dialect.types["http"]}
        yield case.finding(
            "wrong-transport",
            "error",
            f"{case.host.name} takes a URL with no type for SSE, and this one looks like streamable HTTP.",
            server.url,
            f"Add {exact_json.dumps(typed)[1:-1]}.",
            case.fix("Add the type", "Added the type", lambda raw: fixes.with_fields(raw, case.place, typed.__or__)),
        )
    elif server.remote and "sse" not in dialect.types and re.search(r"/sse/?(\?|$)", server.url):
        problem = f"{case.host.name} speaks only streamable HTTP, and this URL looks like SSE."
        remedy = "Use the server’s other address, which often ends in /mcp."
        yield case.finding("wrong-transport", "advice", problem, server.url, remedy)


def _quoted(raw: JsonObject, case: Case) -> JsonObject:
    def text(item: Json) -> Json:
        return item if isinstance(item, str | list) else "" if item is None else as_text(item)

    def texts(value: Json) -> Json:
        if isinstance(value, dict):
            return {key: text(item) for key, item in value.items()}
        return list(map(text, value)) if isinstance(value, list) else value

    return fixes.with_fields(
        raw, case.place, lambda fields: fields | {key: texts(fields[key]) for key in _HOLD_TEXTS if key in fields}
    )


def _bridging(case: Case, server: Server) -> Fix:
    def agreed(plan: Plan) -> None:
        plan.asks = [ask for ask in plan.asks if not (ask.kind == "replace" and ask.subject == case.entry.raw)]

    def plan(_: str) -> Plan:
        return fixes.amended(lambda: case.hosts.plan.register([server], [case.place]), agreed)

    return Fix("Use the bridge", plan, sure=not case.place.shared)


def _renaming(case: Case, new: str) -> Iterator[Fix]:
    def plan() -> Plan:
        made = Plan(plan, f"Renamed “{case.name}” to “{new}” in {where([case.place])}.")
        draft = Draft(config := case.hosts.files.read(case.place))
        if case.name not in config.raw or new in config.raw:
            raise case.place.fault("has changed", "Examine it again.")
        draft.rename(case.name, new)
        draft.finish(made)
        return case.hosts.plan.masked(made)

    if not (new in case.config.raw or case.entry.watched or case.entry.bridged):  # those have the name inside too
        yield Fix(f"Rename it “{new}”", lambda _: plan(), sure=False)
