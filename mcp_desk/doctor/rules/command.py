"""A program that the host cannot start."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePath, PureWindowsPath

from mcp_desk.base.errors import UsageError
from mcp_desk.base.exact_json import JsonObject
from mcp_desk.base.patterns import lazy_regex
from mcp_desk.doctor import fixes
from mcp_desk.doctor.cases import Case
from mcp_desk.doctor.finding import Finding, Fix
from mcp_desk.doctor.rules.keys import ignored_folder
from mcp_desk.doctor.rules.values import is_unsettled
from mcp_desk.doctor.trial import logs
from mcp_desk.hosts.entries.commands import RUNNERS
from mcp_desk.hosts.entries.locating import interpreter_of
from mcp_desk.hosts.entries.words import has_folder, lacks_stdin, with_stdin
from mcp_desk.servers.commandline import Pasted, split
from mcp_desk.servers.launch import at_home
from mcp_desk.servers.runtimes import runtime_of, stem

_INTERPRETERS = {".py": "python", ".js": "node", ".mjs": "node", ".cjs": "node", ".sh": "sh"}
_OTHER_NAMES = {"python": ("python3", "py"), "python3": ("python", "py")}
_VERSIONED = lazy_regex(r"[/\\]\.?(nvm|fnm|volta|asdf|mise|pyenv)[/\\_]")


def whole_line(case: Case) -> Iterator[Finding]:
    if not case.entry.server or not (pasted := _as_line(case)):
        return

    def change(raw: JsonObject) -> JsonObject:
        line, *args = fixes.command_of(raw, case.place)
        parts = split(line, case.dirs.system)
        raw = fixes.with_command(raw, case.place, [parts.command, *parts.args, *args])
        for name, value in parts.env.items():
            raw = fixes.with_variable(raw, case.place, name, value)
        return raw

    evidence, remedy = case.runs.command, "Give the program alone, with no quotes, and each argument apart."
    what, label, done = "is a whole command line", "Split it", "Split the command line"
    if pasted.command and not (pasted.args or pasted.env or pasted.cwd):
        what, label, done = "has quotes or spaces around it", "Remove them", "Trimmed the command"
        evidence, remedy = f"“{evidence}”", "Give the program alone."
    problem = f"The command {what}, and {case.host.name} looks for a program of that name."
    best = [case.fix(label, done, change)] if pasted.command and not pasted.cwd else []
    yield case.finding("command-line", "error", problem, evidence, remedy, *best)


def program(case: Case) -> Iterator[Finding]:
    command = case.runs.command
    command = at_home(command, case.dirs) if case.dialect.tilde else command
    if not command or command.startswith("~") or is_unsettled(command) or is_unsettled(case.runs.cwd):
        return
    path, has_base = case.folder / command, case.place.project or case.runs.cwd
    if found := case.programs.find(command, case.search_path, case.folder):
        yield from _interpreter(case, found)
        if case.host.splits_command and case.dirs.system == "windows" and " " in command and not case.entry.watched:
            problem = f"{case.host.name} is reported to cut a command’s path at its first space."
            remedy = "Give the program’s name alone, and put its folder on the entry’s PATH."
            yield case.finding("space-in-command", "advice", problem, command, remedy, *_by_name(case, found))
    elif stem(command) == "cmd" and case.runs.args[:1] == ("/c",) and case.runs.args[1:] and os.name != "nt":
        fix = case.command_fix("Drop cmd /c", "Dropped cmd /c", lambda words: words[2:], sure=not case.place.shared)
        remedy = "Start the program after it directly."
        yield case.finding("missing-program", "error", "“cmd /c” works only on Windows.", "", remedy, fix)
    elif _of_windows(command):
        yield _missing(case, PureWindowsPath(command))
    elif not has_folder(command):
        yield from _not_on_path(case, command, command)
    elif os.path.lexists(path):
        yield _not_a_program(case, path)
    elif Path(command).anchor or (os.path.isdir(case.folder) and has_base and not ignored_folder(case)):
        yield _missing(case, path)


def typed_for_a_shell(case: Case) -> Iterator[Finding]:
    """No shell stands between a host and its server, to split an argument or take its quotes off."""
    name = stem(case.runs.command)
    if name not in RUNNERS and not name.startswith("python"):
        return
    for at, arg in enumerate(case.runs.args, 1):
        if (quoted := re.fullmatch(r"([\"'])(.+)\1", arg)) and Path(quoted[2]).anchor and os.path.lexists(quoted[2]):
            problem, label = "A path has quotes around it, which become part of its name.", "Remove the quotes"
        elif at == 1 and re.match(r"(--?[a-z][\w-]*|run) +\S", arg) and not arg.startswith("-c"):
            problem, label = f"Several arguments are in one text, which {name} takes for one.", "Split it"
        else:
            continue

        def change(words: list[str], at: int = at, is_path: bool = bool(quoted)) -> list[str]:
            parts = [words[at][1:-1]] if is_path else split(f"program {words[at]}", case.dirs.system).args
            return [*words[:at], *parts, *words[at + 1 :]]

        # Where a path with a space ends is for the user to see.
        fix = case.command_fix(label, "Rewrote an argument", change, sure=bool(quoted))
        remedy = "Give each argument apart, with no quotes of its own."
        yield case.finding("shell-argument", "error", problem, arg, remedy, fix)
        return


def docker_without_stdin(case: Case) -> Iterator[Finding]:
    args = case.runs.args
    if lacks_stdin(case.runs.command, args):
        fix = case.command_fix("Add -i", "Added -i", with_stdin)
        problem, evidence = "Without -i, the container gets no input, and ends at once.", " ".join(args)
        yield case.finding("docker-no-stdin", "error", problem, evidence, "Add -i after “run”.", fix)


def _of_windows(command: str) -> bool:
    """A path that was copied from there to another system."""
    return os.name != "nt" and PureWindowsPath(command).is_absolute() and command[1] == ":"


def _as_line(case: Case) -> Pasted | None:
    """None for a program's path, whether or not it has spaces or exists. Empty for a line that needs a shell."""
    command = case.runs.command
    if not re.search(r'[\s"]', command) or case.programs.find(command, case.search_path, case.folder):
        return None
    if _of_windows(command) or os.path.lexists(case.folder / at_home(command, case.dirs)):
        return None
    with suppress(UsageError):
        pasted = split(command, case.dirs.system)
        first = case.folder / at_home(pasted.command, case.dirs)
        is_line = not has_folder(pasted.command) or os.path.isfile(first) or any(a[:1] == "-" for a in pasted.args)
        return pasted if is_line and pasted.command != command else None
    return None if Path(command).anchor else Pasted()


def _interpreter(case: Case, found: Path) -> Iterator[Finding]:
    helper = interpreter_of(found) if case.dirs.system != "windows" else ""
    if not helper or case.programs.find(helper, case.search_path, case.folder):
        return
    if has_folder(helper):
        remedy = "Install the program again. If its virtual environment was moved, make that anew."
        problem = f"{found.name} needs an interpreter that is gone."
        yield case.finding("missing-interpreter", "error", problem, f"{found} starts with #!{helper}", remedy)
    else:
        yield from _not_on_path(case, helper, found)


def _not_on_path(case: Case, name: str, program: str | Path) -> Iterator[Finding]:
    """`name` is the program's own, or that of the interpreter which it needs."""
    host, around = case.host.name, case.file.surroundings
    own_path = case.search_path != around.env.get("PATH")
    if is_unsettled(case.search_path):
        return
    beside = case.programs.find(name, str(program.parent), case.folder) if isinstance(program, Path) else None
    found = beside or case.programs.anywhere(name)
    evidence = f"PATH, from {'the entry' if own_path else around.source}: {case.search_path}"
    if not found:
        remedy = f"Install {runtime.name}" if (runtime := runtime_of(name)) else "Check the spelling"
        others = (case.programs.anywhere(other) for other in _OTHER_NAMES.get(name, ()) if name == program)
        best = [
            fixes.full_path_fix(case.hosts, case.place, case.name, each, sure=False, other=True)
            for each in others
            if each
        ]
        yield case.finding(
            "missing-program" if name == program else "missing-interpreter",
            # A project's file may be for a program that the project's own environment brings.
            "error" if own_path or around.certain or not case.place.project else "advice",
            f"“{name}” was not found."
            if name == program
            else f"{Path(program).name} needs “{name}”, which was not found.",
            evidence,
            f"{remedy}, or give the program's full path.",
            *best[:1],
        )
        return
    # An editor reads the shell's PATH, though even then version managers often fail it.
    on_desktop, certain = case.host.habits.origin == "desktop", own_path or around.certain
    if certain or on_desktop or _VERSIONED.search(str(found)):
        logged = f"spawn {name} ENOENT"
        if on_desktop and any(logged in line for line in logs.recent(case.place, case.name)[1]):
            certain, evidence = True, f"{host}’s log says: {logged}\n{evidence}"
        first = [] if name == program else [str(found.parent)]
        why = f"{host} does not search the same folders as your terminal. " if on_desktop and not own_path else ""
        yield case.finding(
            "not-on-path",
            "error" if certain else "advice",
            f"“{name}” is installed, but {'is not' if certain else 'may not be'} on {host}’s PATH.",
            f"It is at {found}\n{evidence}",
            f"{why}Give the program’s full path, and the PATH that it needs.",
            fixes.full_path_fix(case.hosts, case.place, case.name, found if name == program else program, first),
        )


def _missing(case: Case, path: PurePath) -> Finding:
    name = stem(path.name)
    other = case.programs.anywhere(name) if name in RUNNERS or not re.match(r"py(thon.*)?$", name) else None
    sure = name in RUNNERS and not _of_windows(str(path))  # the file may be in use on Windows too
    return case.finding(
        "missing-program",
        "error",
        "The program’s path is for Windows." if _of_windows(str(path)) else "The program does not exist.",
        os.path.normpath(path) + (f"\nThere is one at {other}" if other else ""),
        "Correct the path, or install the program again.",
        *([fixes.full_path_fix(case.hosts, case.place, case.name, other, sure=sure, other=True)] if other else []),
    )


def _not_a_program(case: Case, path: Path) -> Finding:
    if not (os.path.isfile(path) or os.path.isdir(path)):
        problem, remedy = (
            "The program is a link to a file that is gone.",
            "Install it again, or make its environment anew.",
        )
        return case.finding("missing-program", "error", problem, f"{path} → {os.path.realpath(path)}", remedy)
    if os.path.isdir(path):
        problem, remedy = "The command is a folder.", "Give the program that starts the server."
        return case.finding("not-executable", "error", problem, str(path), remedy)
    named = interpreter_of(path) or _INTERPRETERS.get(path.suffix.lower(), "")
    found = (
        next(filter(None, map(case.programs.anywhere, (named, *_OTHER_NAMES.get(named, ())))), None) if named else None
    )
    best = []
    if found:
        label, sure = f"Start it with {found.name}", bool(interpreter_of(path)) or named != "python"
        program = found.name if case.place.shared else str(found)
        best.append(case.command_fix(label, "Named the interpreter", lambda words: [program, *words], sure=sure))
    remedy = "Start it through its interpreter" + ("." if case.dirs.system == "windows" else ", or run chmod +x on it.")
    return case.finding("not-executable", "error", "The program is not executable.", str(path), remedy, *best)


def _by_name(case: Case, found: Path) -> Iterator[Fix]:
    if "PATH" not in map(str.upper, case.runs.env):
        yield fixes.full_path_fix(case.hosts, case.place, case.name, found, sure=False)
