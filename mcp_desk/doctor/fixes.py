"""Changes to one entry in its host's own spelling, as plans. Each sees through our launcher to the server inside."""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Literal
lazy from difflib import get_close_matches

from mcp_desk.base.errors import UsageError
from mcp_desk.base.exact_json import Json, JsonObject
from mcp_desk.doctor.finding import Fix
from mcp_desk.doctor.programs import split_by
from mcp_desk.hosts.changes.plan import Ask, Draft, Plan, where
from mcp_desk.hosts.config import Place
from mcp_desk.hosts.entries.commands import with_full_path
from mcp_desk.hosts.entries.launched import through_launcher
from mcp_desk.hosts.hosts import Hosts
from mcp_desk.launcher.command import unwrap
from mcp_desk.servers.blanks import is_secret_name
from mcp_desk.servers.launch import at_home
from mcp_desk.servers.server import Server

Change = Callable[[JsonObject], JsonObject]


def edit_entry(hosts: Hosts, place: Place, name: str, summary: str, change: Change) -> Plan:
    """`change` is given the entry as it is in the file now. `summary` says what will have been done, in a sentence."""
    plan = Plan(lambda: edit_entry(hosts, place, name, summary, change), summary, anyway="Continue")
    draft = Draft(config := hosts.files.read(place))
    if not isinstance(raw := config.raw.get(name), dict):
        raise UsageError(f"“{name}” is no longer in {where([place])}. Examine it again.")
    if (changed := change(raw)) != raw:
        draft.put(name, changed)
        draft.finish(plan)
    else:
        plan.summary = f"“{name}” in {where([place])} needs no change."
    return hosts.plan.masked(plan)


def amended(make: Callable[[], Plan], amend: Callable[[Plan], object]) -> Plan:
    """A plan that is amended each time it is worked out."""
    plan = make()
    amend(plan)
    plan.again = lambda: amended(make, amend)
    return plan


def entry_fix(
    hosts: Hosts, place: Place, name: str, label: str, done: str, change: Change, *, sure: bool = True
) -> Fix:
    """`done` starts the summary, as in “Wrote the full path”."""
    return Fix(label, lambda _: edit_entry(hosts, place, name, _summary(done, name, place), change), sure=sure)


def answer_fix(
    hosts: Hosts, place: Place, name: str, question: str, change: Callable[[JsonObject, str], JsonObject], secret: bool
) -> Fix:
    """A fix that needs a value from the user."""

    def plan(answer: str) -> Plan:
        if not (answer := answer.strip()):
            raise UsageError(f"{question} is empty. Type it, then try again.")

        def guard(made: Plan) -> None:
            made.masked.add(answer)
            if place.shared:
                said = f"{place.shown} is often shared through version control, and the secret would stand in it."
                made.asks.append(Ask("caveat", said))
            hosts.plan.watching.offer_move(made)

        def make() -> Plan:
            summary = _summary("Wrote the value", name, place)
            return edit_entry(hosts, place, name, summary, lambda raw: change(raw, answer))

        return amended(make, guard) if secret else make()

    return Fix("Enter the value", plan, question, secret, sure=False)


def variable_fix(hosts: Hosts, place: Place, name: str, variable: str) -> Fix:
    """Asks for a variable's value, and sets it in the entry."""

    def change(raw: JsonObject, value: str) -> JsonObject:
        return with_variable(raw, place, variable, value)

    return answer_fix(hosts, place, name, f"The value of {variable}", change, is_secret_name(variable))


def path_fixes(
    hosts: Hosts, place: Place, name: str, kind: str, missing: Path, to: Callable[[str], Change]
) -> list[Fix]:
    """For a path that leads nowhere: a like name beside it, if there is one, and asking. `kind` may be empty."""
    wanted: Literal["file", "folder", ""] = "folder" if kind == "folder" else "file" if kind else ""

    def change(raw: JsonObject, answer: str) -> JsonObject:
        path = at_home(answer.strip('"'), place.dirs)
        if not (Path(path).is_absolute() and os.path.lexists(path)):
            raise UsageError(f"There is no {kind or 'file or folder'} at {path}. Give its full path.")
        return to(path)(raw)

    question = f"The {kind}’s full path" if kind else "The right path"
    asking = replace(
        answer_fix(hosts, place, name, question, change, secret=False), label="Enter the path", path=wanted
    )
    with suppress(OSError, ValueError):
        names = [each.name for each in missing.parent.iterdir()] if missing.is_absolute() else []
        for near in map(missing.with_name, get_close_matches(missing.name, names, cutoff=0.8)):
            if wanted in ("", "folder" if near.is_dir() else "file"):
                label = f"Use “{near.name}”"
                return [entry_fix(hosts, place, name, label, "Corrected a path", to(str(near)), sure=False), asking]
    return [asking]


def full_path_fix(
    hosts: Hosts,
    place: Place,
    name: str,
    program: str | Path,
    first: Sequence[str] = (),
    *,
    sure: bool = True,
    other: bool = False,
) -> Fix:
    """Starts the entry by this program, with the PATH that its first line needs. `first` folders lead that PATH.

    `other` says that it is not the program which the entry names.
    It is never sure in a project's file, where the path would hold for one machine only.
    """

    def change(raw: JsonObject) -> JsonObject:
        written, _ = with_full_path(Server(name, str(program), tuple(command_of(raw, place)[1:])), Path(program), place)
        words = [written.command, *written.args]
        folders = [*first, *filter(None, written.env.get("PATH", "").split(os.pathsep))]
        if not folders:
            return with_command(raw, place, words)
        dialect = place.host.dialect
        env = _fields(raw, place).get(dialect.keys["env"]) or {}
        key = next((key for key in env if key == "PATH" or (os.name == "nt" and key.upper() == "PATH")), "PATH")
        rest = env.get(key) or written.env.get("PATH") or os.defpath
        path = os.pathsep.join([*dict.fromkeys(each for each in folders if each not in rest.split(os.pathsep)), rest])
        if first:
            path = os.pathsep.join([*first, *(each for each in path.split(os.pathsep) if each not in first)])
        if re.fullmatch(dialect.ignored_env, "PATH"):
            return with_command(raw, place, words if os.name == "nt" else ["/usr/bin/env", f"PATH={path}", *words])
        return with_variable(with_command(raw, place, words), place, key, path)

    shown = place.dirs.short(Path(program))
    label, done = (f"Use {shown}", f"Switched to {shown}") if other else ("Use the full path", "Wrote the full path")
    return entry_fix(hosts, place, name, label, done, change, sure=sure and not place.shared)


def command_of(raw: JsonObject, place: Place) -> list[str]:
    """The server's own program and arguments, as the file spells them."""
    ours, theirs = _halves(raw, place)
    return theirs or split_by(place, ours)


def with_command(raw: JsonObject, place: Place, words: Sequence[str]) -> JsonObject:
    """With another program and arguments. A launcher around them stays."""
    dialect, (ours, theirs) = place.host.dialect, _halves(raw, place)
    command, *args = [*ours, *words] if theirs else words
    return dialect.with_command(raw, command, args)


def of_command(place: Place, change: Callable[[list[str]], list[str]]) -> Change:
    """Changes the server's program and arguments."""
    return lambda raw: with_command(raw, place, change(command_of(raw, place)))


def in_folder(raw: JsonObject, place: Place, name: str, folder: str) -> JsonObject:
    """Our launcher starts a server in its folder for any host."""
    command, *args = command_of(raw, place)
    launched = through_launcher(Server(name, command, tuple(args)), place, folder)
    return place.host.dialect.with_command(raw, launched.command, launched.args)


def with_variable(raw: JsonObject, place: Place, variable: str, value: str) -> JsonObject:
    key = place.host.dialect.keys["env"]
    return with_fields(raw, place, lambda fields: fields | {key: (fields.get(key) or {}) | {variable: value}})


def with_fields(raw: JsonObject, place: Place, change: Change) -> JsonObject:
    """Changes the object that holds the entry's fields, which some hosts nest."""
    fields = _fields(raw, place)
    return change(raw) if fields is raw else raw | {place.host.dialect.shape.nest: change(fields)}


def with_texts(value: Json, change: Callable[[str], str]) -> Json:
    """Changes each text, at any depth."""
    if isinstance(value, dict):
        return {key: with_texts(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [with_texts(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def _fields(raw: JsonObject, place: Place) -> JsonObject:
    nested = raw.get(place.host.dialect.shape.nest)
    return nested if isinstance(nested, dict) else raw


def _halves(raw: JsonObject, place: Place) -> tuple[list[str], list[str]]:
    """The launcher's words and the server's; or the server's and none."""
    dialect = place.host.dialect
    entry = dialect.read("server", raw, {})
    if not entry.server or entry.server.remote or entry.problem:
        raise UsageError(f"The entry in {where([place])} has changed, and has no command to mend. Examine it again.")
    words = dialect.command_of(raw)
    inner = unwrap(words[0], words[1:])
    cut = len(words) - len(inner.args) - 1 if inner else len(words)
    return words[:cut], words[cut:]


def _summary(done: str, name: str, place: Place) -> str:
    return f"{done} for “{name}” in {where([place])}."
