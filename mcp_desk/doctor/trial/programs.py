"""Causes that lie in the program, its interpreter or its modules."""

import os
import re
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from mcp_desk.doctor import fixes
from mcp_desk.doctor.finding import Finding, Fix
from mcp_desk.doctor.programs import NODE_HOMES
from mcp_desk.doctor.trial.attempt import Attempt
from mcp_desk.doctor.trial.surroundings import folders_of
from mcp_desk.hosts.entries.locating import interpreter_of, lasting
from mcp_desk.hosts.live.recognising import program_name

Version = tuple[int, ...]

_BINS = ("bin", "Scripts")
_NOT_FOUND = re.compile(
    r"env: ['‘]?([\w.-]+)['’]?: No such file|command not found: ([\w.-]+)|([\w.-]+): (?:command )?not found"
    r"|'\"?([\w.-]+)\"?' is not recognized as|spawn ([\w.-]+) ENOENT"
)
_NODE_WANTED = re.compile(
    r"(?i)(?:required: \{\s*node:|wanted: \{\"node\":"
    r"|requires? (?:at least )?node(?:\.?js)?(?: version)?)\W{1,6}v?(\d+)"
)
_BEFORE_NODE = {
    18: r"SyntaxError|is not a function|Cannot find module 'node:|ERR_UNKNOWN_BUILTIN_MODULE|ERR_UNSUPPORTED_ESM_URL"
    r"|ReferenceError: (fetch|Headers|Re(quest|sponse)|\w+Stream|Abort\w+|Blob|structuredClone|performance) is not"
    r"|is known not to run on Node|You must supply a command",
    20: r"ReferenceError: (File|crypto) is not defined|Unexpected token 'with'|Invalid regular expression flags",
    22: r"WebSocket is not defined|node:sqlite|ERR_UNKNOWN_FILE_EXTENSION.*\.ts|withResolvers is not a function",
}
"""What a Node.js says that is older than each of these."""
_BEFORE_PYTHON_3_10 = r"SyntaxError|unsupported operand type\(s\) for \||'(type|ABCMeta)' object is not subscriptable"


def not_found(attempt: Attempt) -> Finding | None:
    command = attempt.server.command
    if not os.path.isdir(attempt.cwd):
        return Finding("missing-folder", "error", "Its folder does not exist.", str(attempt.cwd), "Choose another.")
    if attempt.program:
        return None
    if Path(command).name != command:
        return _at_no_path(attempt)
    if not (ours := attempt.found(command, attempt.ours)):
        remedy = attempt.error if not attempt.launch else "Install it, or give its full path."
        return Finding("missing-program", "error", f"“{command}” is not installed.", _path(attempt), remedy)
    return Finding(
        "not-on-path",
        "error",
        f"“{command}” is not on {attempt.host}’s PATH.",
        f"Your shell finds it at {ours}\n{_path(attempt)}",
        "Start it by its full path.",
        fixes=(_full_path(attempt, ours),),
    )


def _at_no_path(attempt: Attempt) -> Finding | None:
    """None for a relative path, which another recogniser looks for elsewhere."""
    path = attempt.cwd / attempt.server.command
    if os.path.isfile(path):
        remedy = "Mark it executable, or start it through its interpreter."
        return Finding("not-executable", "error", "Its program is not executable.", str(path), remedy)
    if Path(attempt.server.command).is_absolute():
        return Finding("missing-program", "error", "Its program does not exist.", str(path), "Correct the path.")
    return None


def windows_line_end(attempt: Attempt) -> Finding | None:
    with suppress(OSError), Path(attempt.program).open("rb") as file:
        if os.name != "nt" and (line := file.readline(300)).startswith(b"#!") and line.endswith(b"\r\n"):
            named = interpreter_of(Path(attempt.program))
            interpreter = named and (attempt.found(named) or attempt.found(named, attempt.ours))
            return Finding(
                "crlf-shebang",
                "error",
                "Its script has Windows line endings, so the interpreter on its first line is not found.",
                f"{attempt.program}\n{line.decode(errors='replace').rstrip()}\\r",
                "Save the script with LF line endings, or start it through its interpreter.",
                fixes=(_through(attempt, interpreter, "Start it through its interpreter"),) if interpreter else (),
            )
    return None


def helper_not_found(attempt: Attempt) -> Finding | None:
    """The interpreter of a script, or a program that it runs."""
    named = interpreter_of(Path(attempt.program)) if attempt.program and os.name != "nt" else ""
    said = ("".join(groups) for groups in _NOT_FOUND.findall(attempt.stderr))
    if not (helper := next((each for each in (named, *said) if each and not attempt.found(each)), "")):
        return None
    evidence = f"{attempt.program} needs {helper}\n{attempt.tail}".strip()
    if not (ours := attempt.found(helper, attempt.ours)):
        if helper != named and not re.search(r"(env|sh): |is not recognized|ENOENT", attempt.stderr):
            return None  # anything can be "not found"
        remedy = "Install that, or install the server again."
        return Finding(
            "missing-interpreter", "error", f"It needs “{helper}”, which is not installed.", evidence, remedy
        )
    return Finding(
        "interpreter-not-on-path",
        "error",
        f"It needs “{helper}”, which is not on {attempt.host}’s PATH.",
        f"{evidence}\nYour shell finds it at {ours}\n{_path(attempt)}",
        "Give the entry a PATH that has its folder.",
        fixes=(_full_path(attempt, attempt.program, ours, "Add its folder to the PATH"),),
    )


def old_node(attempt: Attempt) -> Finding | None:
    needs = [major for major, signs in _BEFORE_NODE.items() if re.search(signs, attempt.said)]
    needs += map(int, _NODE_WANTED.findall(attempt.said))
    runs = program_name(attempt.program)
    node = attempt.program if runs == "node" else attempt.found("node")
    if not needs or not node or runs in ("python", "py", "uv", "uvx", "docker", "bun", "bunx", "deno"):
        return None
    if not (version := _version(attempt, node)) or version[0] >= max(needs):
        return None
    best, newer = max(((_version(attempt, each), each) for each in _nodes(attempt)), default=((), ""))
    offered: tuple[Fix, ...] = ()
    if best >= (max(needs),):
        beside = attempt.found(runs, {"PATH": str(Path(newer).parent)}) if runs in ("node", "npx", "npm") else ""
        offered = (_full_path(attempt, beside or attempt.program, newer, f"Use Node.js {_spelled(best)}"),)
    return Finding(
        "old-node",
        "error",
        f"{attempt.host} runs it with Node.js {_spelled(version)}, which is too old for it.",
        f"{node}\n{attempt.tail}",
        f"Start it with the one at {newer}." if offered else f"Install Node.js {max(22, *needs)} or newer.",
        fixes=offered,
    )


def old_python(attempt: Attempt) -> Finding | None:
    if not (re.search(_BEFORE_PYTHON_3_10, attempt.stderr) and (python := _python(attempt))):
        return None
    if not () < (version := _version(attempt, python)) < (3, 10):
        return None
    newer = next((each for each in _pythons(attempt) if _version(attempt, each) >= (3, 10)), "")
    return Finding(
        "old-python",
        "error",
        f"{attempt.host} runs it with Python {_spelled(version)}, which is too old for it.",
        f"{python}\n{attempt.tail}",
        f"Start it with {newer}." if newer else "Install Python 3.10 or newer, and start it with that.",
        fixes=(_through(attempt, newer, "Use the newer Python"),) if newer else (),
    )


def python_module(attempt: Attempt) -> Finding | None:
    if not (found := re.search(r"No module named '?([\w.]+)", attempt.stderr)):
        return None
    module, python = found[1], _python(attempt)
    remedy = f"Install the server’s dependencies for {python or 'the Python that runs it'}."
    project = next((folder for folder in attempt.folders if os.path.isfile(folder / "pyproject.toml")), None)
    asking = ("-c", "import importlib.util, sys; print(importlib.util.find_spec(sys.argv[1]))", module)
    having = (each for each in _pythons(attempt) if each != python and "ModuleSpec" in _ask(attempt, each, *asking))
    offered: tuple[Fix, ...] = ()
    if python and (other := next(having, "")):
        remedy, offered = f"Start it with {other}, which has it.", (_through(attempt, other, "Use that Python"),)
    elif (
        program_name(attempt.program) == "uv" and project and not {"--directory", "--project"} & {*attempt.server.args}
    ):
        remedy = f"Tell uv that the project is in {project}."
        offered = (attempt.words_fix("Name the project", lambda was: [was[0], "--directory", str(project), *was[1:]]),)
    problem = f"The Python that {attempt.host} runs has no module “{module}”."
    return Finding("missing-module", "error", problem, f"{python}\n{attempt.tail}".strip(), remedy, fixes=offered)


def node_module(attempt: Attempt) -> Finding | None:
    if not (found := re.search(r"Cannot find (?:module|package) '(?!node:)([^']+)'", attempt.stderr)):
        return None
    project = next((folder for folder in attempt.folders if os.path.isfile(folder / "package.json")), "its folder")
    if cache := re.search(r"[^\s'\"]*[/\\]_npx[/\\]\w+", attempt.stderr):
        remedy = f"The copy that npx keeps is incomplete. Delete {cache[0].removeprefix('file://')}, then test again."
    else:
        is_file = found[1].startswith(".") or Path(found[1]).is_absolute()
        remedy = f"Run “npm {'run build' if is_file else 'install'}” in {project}."
    return Finding("missing-module", "error", f"Node.js cannot find “{found[1]}”.", attempt.tail, remedy)


def _path(attempt: Attempt) -> str:
    own = any(name.upper() == "PATH" for name in attempt.server.env)
    return f"PATH, from {'the entry' if own else attempt.around.source}: {attempt.env.get('PATH', '')}"


def _full_path(attempt: Attempt, program: str, helper: str = "", label: str = "Use the full path") -> Fix:
    first = [str(lasting(Path(helper)).parent)] if helper else []
    fix = fixes.full_path_fix(attempt.hosts, attempt.place, attempt.name, lasting(Path(program)), first)
    return Fix(label, fix.plan, sure=fix.sure)


def _through(attempt: Attempt, interpreter: str, label: str) -> Fix:
    """In place of the entry's Python, or in front of its script."""
    script = [] if program_name(attempt.program) in ("python", "py") else [attempt.program]
    return attempt.words_fix(label, lambda was: [interpreter, *script, *was[1:]])


def _python(attempt: Attempt) -> str:
    """The one that runs the server, if the command tells."""
    named = attempt.program and interpreter_of(Path(attempt.program))
    program = attempt.found(named) if named and "python" in named else attempt.program
    return program if program_name(program) in ("python", "py") else ""


def _pythons(attempt: Attempt) -> Iterator[str]:
    """The likeliest first."""
    venvs = (folder / venv / part for folder in attempt.folders for venv in (".venv", "venv", "env") for part in _BINS)
    folders = dict.fromkeys((*map(str, venvs), *folders_of(attempt.ours)))
    found = (attempt.found("python", {"PATH": each}) or attempt.found("python3", {"PATH": each}) for each in folders)
    return (each for each in found if each and "WindowsApps" not in each)  # that one only opens the Store


def _nodes(attempt: Attempt) -> list[str]:
    managed = (str(each) for pattern in NODE_HOMES for each in attempt.place.dirs.home.glob(pattern))
    found = (attempt.found("node", {"PATH": folder}) for folder in (*folders_of(attempt.ours), *managed))
    return list(dict.fromkeys(filter(None, found)))


def _version(attempt: Attempt, program: str) -> Version:
    found = re.match(r"(?:v|Python )(\d+)\.(\d+)\.(\d+)", _ask(attempt, program, "--version"))
    return tuple(map(int, found.groups())) if found else ()


def _spelled(version: Version) -> str:
    return ".".join(map(str, version))


def _ask(attempt: Attempt, *command: str) -> str:
    """What a program prints in the server's surroundings."""
    with suppress(OSError, subprocess.TimeoutExpired):
        return subprocess.run(
            command,
            env=attempt.env,
            cwd=attempt.cwd,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=5,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        ).stdout.decode(errors="replace")
    return ""
