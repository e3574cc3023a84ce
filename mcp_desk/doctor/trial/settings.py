"""Causes that lie in what the server is given: its variables, its files and its folder."""

import os
import re
from pathlib import Path

from mcp_desk.base.exact_json import JsonObject
from mcp_desk.doctor import fixes
from mcp_desk.doctor.finding import Finding, Fix
from mcp_desk.doctor.trial.attempt import Attempt
from mcp_desk.hosts.entries.dialect import texts
from mcp_desk.servers.launch import at_home
from mcp_desk.servers.placeholders import PLACEHOLDER
from mcp_desk.servers.secrets import looks_secret

_WANTED = re.compile(
    r"(?i)KeyError|missing|required?|not (set|defined|found|provided)|unset|must be|please set|unbound"
)
# An indented line is the source code or the stack of a traceback.
_HARMLESS = re.compile(r"(?i)^    |\bwarn|optional|default|falling back|skipping|disabled")
_NAME = re.compile(r"(?<![\w/\\.-])(?!ERR_|MODULE_NOT)[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+\b|(?<=KeyError: ')[A-Z]\w+(?=')")
_NO_FILE = re.compile(
    r"(?i)no such file|ENOENT|cannot find|not found|does not exist|can't open|(cannot|unable to) access"
)
_NO_WRITING = re.compile(r"(?i)read-only file system|EROFS|permission denied|EACCES|EPERM|access is denied|mkdir '")
_QUOTED = re.compile(r"""['"]([^'"\n]{1,500})['"]""")


def only_the_host_knows(attempt: Attempt) -> Finding | None:
    dialect = attempt.place.host.dialect
    pattern = "|".join(filter(None, (dialect.private, *map(re.escape, dialect.builtins))))
    if not (pattern and (left := re.findall(pattern, "\n".join(texts(attempt.server))))):
        return None
    return Finding(
        "untestable",
        "advice",
        f"It cannot be tested from here, since only {attempt.host} can fill in {left[0]}.",
        f"{attempt.error}\n{attempt.tail}".strip(),
        f"Start it in {attempt.host}, and read the log there.",
    )


def missing_variable(attempt: Attempt) -> Finding | None:
    lines = [line for line in attempt.said.splitlines() if _WANTED.search(line) and not _HARMLESS.search(line)]
    names = (name for line in reversed(lines) for name in _NAME.findall(line))
    lacking = [name for name in names if not (value := attempt.env.get(name)) or PLACEHOLDER.fullmatch(value)]
    if not lacking:
        return None
    name = next((name for name in lacking if attempt.ours.get(name) or attempt.around.variables.get(name)), lacking[0])
    asking = fixes.variable_fix(attempt.hosts, attempt.place, attempt.name, name)
    problem, remedy, offered = f"It needs the variable {name}, which is not set.", "Set it in the entry.", [asking]
    if value := attempt.ours.get(name):
        problem = f"It needs the variable {name}, which your shell has but {attempt.host} does not give it."
        sure = not (looks_secret(name, value) or attempt.place.shared)
        offered.insert(0, Fix("Copy the value from your shell", lambda _: asking.plan(value), sure=sure))
    if attempt.around.variables.get(name) and (passing := _passing(attempt, name)):
        remedy = f"Have {attempt.host} pass it on."
        offered.insert(0, passing)
    return Finding("missing-variable", "error", problem, attempt.tail, remedy, fixes=tuple(offered))


def _passing(attempt: Attempt, name: str) -> Fix | None:
    """By name, so that the value stays out of the file."""
    place = attempt.place
    key, spelling = place.host.dialect.passed_at, place.host.dialect.variable

    def change(raw: JsonObject) -> JsonObject:
        if key:
            return raw | {key: [*(raw.get(key) or ()), name]}
        return fixes.with_variable(raw, place, name, spelling.replace("NAME", name))

    return attempt.fix("Pass it on", f"Passed on {name}", change) if key or spelling else None


def missing_argument_file(attempt: Attempt) -> Finding | None:
    """A path of the command line that leads nowhere."""
    complaints = "\n".join(line for line in attempt.said.splitlines() if _NO_FILE.search(line)).replace("\\\\", "\\")
    words = [attempt.server.command, *attempt.server.args]
    for at, word in enumerate(words):
        path = re.sub(r"^--?[\w-]+=", "", word)
        named = not attempt.program if at == 0 else os.path.normpath(path) in complaints or path in complaints
        is_path = re.search(r"[/\\]|\.\w+$", path) and not path.startswith(("@", "-")) and "://" not in path
        if named and is_path and not os.path.lexists(attempt.cwd / path):
            return _about_argument(attempt, at, path)
    return None


def _about_argument(attempt: Attempt, at: int, path: str) -> Finding:
    evidence = f"It starts in {attempt.cwd}\n{attempt.tail}".strip()
    if Path(path).root:
        option = [attempt.server.command, *attempt.server.args][at].removesuffix(path)

        def to(right: str) -> fixes.Change:
            return fixes.of_command(attempt.place, lambda was: [*was[:at], option + right, *was[at + 1 :]])

        ways = tuple(fixes.path_fixes(attempt.hosts, attempt.place, attempt.name, "", Path(path), to))
        return Finding(
            "missing-file", "error", f"{path} does not exist.", attempt.tail, "Correct the path.", fixes=ways
        )
    if (expanded := at_home(path, attempt.place.dirs)) != path:
        problem = f"{attempt.host} does not expand the ~ in {path}."
    else:
        problem = f"{path} is not in the folder that {attempt.host} starts it in."
    offered: tuple[Fix, ...] = ()
    if folder := _holding(attempt, expanded):
        whole = os.path.normpath(folder / expanded)

        def change(was: list[str]) -> list[str]:
            return [word.replace(path, whole) if index == at else word for index, word in enumerate(was)]

        offered = (attempt.words_fix("Use the full path", change),)
    return Finding("relative-path", "error", problem, evidence, "Give its full path.", fixes=offered)


def wrong_folder(attempt: Attempt) -> Finding | None:
    """The server itself reads or writes a path that counts from its folder."""
    for line in reversed(attempt.said.splitlines()):
        writes = _NO_WRITING.search(line) and attempt.cwd == attempt.around.cwd
        for quoted in _QUOTED.findall(line) if writes or _NO_FILE.search(line) else ():
            path = Path(quoted)
            path = path.relative_to(attempt.cwd) if path.parent == attempt.cwd else path
            if path.is_absolute():
                continue
            if writes and attempt.place.host.habits.from_root:
                problem = f"It cannot write {path} in the folder that {attempt.host} starts it in."
                return _with_folder(attempt, problem, attempt.folders[0])
            if not os.path.lexists(attempt.cwd / path) and (folder := _holding(attempt, str(path))):
                return _with_folder(attempt, f"{path} is not in the folder that {attempt.host} starts it in.", folder)
    return None


def _with_folder(attempt: Attempt, problem: str, folder: Path) -> Finding:
    place, dialect = attempt.place, attempt.place.host.dialect
    honoured = place.honours_cwd and attempt.server is attempt.entry

    def change(raw: JsonObject) -> JsonObject:
        if honoured:
            return fixes.with_fields(raw, place, lambda fields: fields | {dialect.keys["cwd"]: str(folder)})
        return fixes.in_folder(raw, place, attempt.name, str(folder))

    how = "" if honoured else f" {attempt.host} has no setting for that, so it takes MCP Desk’s launcher."
    return Finding(
        "wrong-folder",
        "error",
        problem,
        f"It starts in {attempt.cwd}\n{attempt.tail}",
        f"Start it in {folder}.{how}",
        fixes=(attempt.fix("Start it in that folder", "Set the folder", change, sure=honoured and not place.shared),),
    )


def _holding(attempt: Attempt, path: str) -> Path | None:
    return next((folder for folder in attempt.folders if os.path.lexists(folder / path)), None)
