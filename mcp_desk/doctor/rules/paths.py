"""Scripts and folders that are not where the host will look."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from mcp_desk.base.exact_json import JsonObject
from mcp_desk.base.patterns import lazy_regex
from mcp_desk.doctor import fixes
from mcp_desk.doctor.cases import Case
from mcp_desk.doctor.finding import Finding, Fix, Severity
from mcp_desk.doctor.rules.keys import folder_fix, ignored_folder
from mcp_desk.doctor.rules.values import is_unsettled
from mcp_desk.hosts.entries.words import folder_in, has_folder, is_container_tool, script_in, served_folders
from mcp_desk.servers.launch import at_home
from mcp_desk.servers.runtimes import stem
from mcp_desk.toolbox.command import folders_of

_TILDE = lazy_regex(r"^(-[\w-]+=)?~(?=[/\\]|$)")
_RUNS_ELSEWHERE = ("ssh", "wsl", "kubectl")


def tilde(case: Case) -> Iterator[Finding]:
    """Many servers expand it in their own arguments, so only what the system or a runner opens is looked at."""
    server = case.runs
    if server.remote or case.dialect.tilde:
        return
    words = [server.command, *server.args]
    opened = [server.cwd, *(words[at] for at in _opened(words))]
    if is_container_tool(server.command):
        opened += [word for before, word in zip(words, server.args, strict=False) if before in ("-v", "--volume")]
    if found := [text for text in opened if _TILDE.match(text)]:
        known = case.dialect.tilde is False
        spelled = next((each for each, meaning in case.dialect.builtins.items() if meaning == "home"), "")
        home = spelled if case.place.shared and spelled else str(case.dirs.home)

        def change(raw: JsonObject) -> JsonObject:
            return dict(fixes.with_texts(raw, lambda text: _TILDE.sub(lambda it: (it[1] or "") + home, text)))

        yield case.finding(
            "tilde",
            "error" if known else "advice",
            f"{case.host.name} {'does' if known else 'may'} not take ~ for the home folder.",
            "\n".join(found),
            "Write the full path.",
            case.fix("Write the full path", "Wrote out ~", change, sure=bool(spelled) or not case.place.shared),
        )


def files(case: Case) -> Iterator[Finding]:
    """At most one finding: with a folder that is wrong, so is everything in it."""
    server = case.runs
    if server.remote or stem(server.command) in _RUNS_ELSEWHERE:
        return
    if case.dirs.system != "windows" and server.command.endswith(".exe"):  # from WSL, with Windows' paths
        return
    words, folder = [server.command, *server.args], case.file.surroundings.cwd
    steps = [("folder", server.cwd)] if server.cwd else []
    steps += [("program", words[0])] if has_folder(words[0]) else []
    steps += [(kind, words[at]) for kind, at in (("folder", folder_in(words)), ("script", script_in(words))) if at]
    steps += [("folder", str(each)) for each in folders_of(server, case.dirs) if not is_unsettled(str(each))]
    anchored = bool(case.place.project)
    for kind, text in steps:
        if is_unsettled(text) or (_TILDE.match(text) and not case.dialect.tilde):
            return
        path = folder / at_home(text, case.dirs)
        relative = not (anchored or Path(at_home(text, case.dirs)).anchor)
        there = os.path.isdir(path) if kind == "folder" else _is_there(path)
        if not there and (relative or (ignored_folder(case) and not Path(text).anchor)):
            yield _relative(case, kind, text)
            return
        if not there and kind != "program":  # which `command.program` explains
            problem, remedy = f"The {kind} does not exist.", "Correct the path. If it is a build’s result, build it."
            offered = _correcting(case, kind, text, path)
            yield case.finding(f"missing-{kind}", "error", problem, os.path.normpath(path), remedy, *offered)
            return
        if kind == "folder":
            folder, anchored = path, anchored or not relative
    yield from _needs_its_folder(case, words)


def served(case: Case) -> Iterator[Finding]:
    """The server skips a folder that is missing, and ends if that leaves none."""
    folders = served_folders([case.runs.command, *case.runs.args])
    missing = [
        each for each in folders if Path(each).is_absolute() and not (os.path.lexists(each) or is_unsettled(each))
    ]
    if missing:
        yield case.finding(
            "missing-folder",
            "error" if missing == folders else "advice",
            "A folder that it is to serve does not exist.",
            missing[0],
            "Correct the path, or make the folder.",
            *_correcting(case, "folder", missing[0], Path(missing[0])),
        )


def _is_there(path: Path) -> bool:
    endings = ("", ".exe", ".cmd", ".bat") if os.name == "nt" else ("",)
    return any(os.path.lexists(f"{path}{ending}") for ending in endings)


def _opened(words: list[str]) -> list[int]:
    return [0, *filter(None, (folder_in(words), script_in(words)))]


def _relative(case: Case, kind: str, text: str) -> Finding:
    host, cwd = case.host.name, ignored_folder(case)
    own = (case.file.own or {}).get(case.name)
    guesses = [own.cwd if own else "", case.place.path.parent, case.dirs.home, *case.hosts.files.settings.projects()]
    folders = (case.dirs.home / at_home(str(each), case.dirs) for each in ([cwd] if cwd else guesses) if each)
    found = list(dict.fromkeys(os.path.normpath(each / text) for each in folders if _is_there(each / text)))
    # A host that is started in a project's folder finds the file whenever that project has it.
    wanders = case.host.habits.origin == "terminal" or "${workspaceFolder}" in case.dialect.builtins
    severity: Severity = "advice" if wanders and not cwd else "error"
    best = [
        case.fix(
            "Use the full path" if len(found) == 1 else f"Use {case.dirs.short(Path(path))}",
            "Wrote the full path",
            _replacing(text, path),
            sure=len(found) == 1 and severity == "error" and not case.place.shared,
        )
        for path in found[:3]
    ]
    start = "whichever folder is open" if wanders else str(case.file.surroundings.cwd)
    return case.finding(
        "relative-path",
        severity,
        f'{host} ignores "cwd", so it does not find the {kind}.' if cwd else f"The {kind}’s path is relative.",
        f"{text}\n{host} starts servers in {start}.",
        "Write the full path.",
        *(best or _correcting(case, kind, text, Path(text))),
        *([folder_fix(case, str(case.dirs.home / at_home(cwd, case.dirs)))] if cwd and found else []),
    )


def _needs_its_folder(case: Case, words: list[str]) -> Iterator[Finding]:
    """A "cwd" that is ignored does no harm where every path is given in full."""
    cwd = ignored_folder(case)
    folder = case.file.surroundings.cwd / at_home(cwd, case.dirs)
    if not cwd or is_unsettled(cwd) or folder == case.file.surroundings.cwd or folder_in(words):
        return
    module = words[words.index("-m") + 1].partition(".")[0] if "-m" in words[:-1] else ""
    local = module and any(os.path.lexists(folder / each) for each in (module, f"{module}.py"))
    project = stem(words[0]) in ("uv", "poetry", "npm", "pnpm", "yarn", "cargo") and {"run", "start"} & set(words[1:3])
    if local or (project and not {"--project", "--prefix", "--manifest-path", "--with"} & set(words)):
        yield case.finding(
            "ignored-key",
            "error",
            f'{case.host.name} ignores "cwd", and this command needs its folder.',
            f'"cwd": "{cwd}"\n{case.host.name} starts servers in {case.file.surroundings.cwd}.',
            "Give the folder in the command, or let MCP Desk’s launcher start it there.",
            folder_fix(case, str(folder)),
        )


def _replacing(old: str, new: str) -> fixes.Change:
    return lambda raw: dict(fixes.with_texts(raw, lambda text: new if text == old else text))


def _correcting(case: Case, kind: str, text: str, path: Path) -> list[Fix]:
    texts = [raw_text for *_, raw_text in case.settings]
    spelled = text if text in texts else next((each for each in texts if Path(each).name == Path(text).name), text)
    return fixes.path_fixes(case.hosts, case.place, case.name, kind, path, partial(_replacing, spelled))
