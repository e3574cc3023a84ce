"""How to start a script, a program or a project's folder. Nothing is run to find out."""

import os
import re
from contextlib import suppress
from pathlib import Path

from mcp_desk.base import exact_json
from mcp_desk.base.dirs import Dirs
from mcp_desk.base.errors import ServerError, UsageError
from mcp_desk.doctor.programs import Programs
from mcp_desk.importing.proposal import Proposal
from mcp_desk.servers.launch import find_program
from mcp_desk.servers.naming import suggest_name
from mcp_desk.servers.server import Server
from mcp_desk.toolbox.command import toolbox_server

_RUNNERS = {
    **dict.fromkeys((".js", ".mjs", ".cjs"), ("JavaScript file", "node")),
    **dict.fromkeys((".ts", ".mts"), ("TypeScript file", "npx", "-y", "tsx")),
    ".jar": ("Java archive", "java", "-jar"),
    ".dll": (".NET program", "dotnet"),
    ".csproj": (".NET project", "dotnet", "run", "--project"),
    ".sh": ("shell script", "bash"),
    ".ps1": ("PowerShell script", "pwsh", "-NoProfile", "-File"),
    ".rb": ("Ruby script", "ruby"),
    ".php": ("PHP script", "php"),
}
_TOOLS = re.compile(rb"(?m)^(?:from|import) mcp_desk\b|^mcp_tools? *[=:]|def get_mcp_tools?\(")
_VENV_PYTHONS = [f"{venv}/{python}" for venv in (".venv", "venv") for python in ("bin/python", "Scripts/python.exe")]


def of_file(path: Path, dirs: Dirs) -> Proposal | None:
    """None if it is neither a script nor a program."""
    suffix = path.suffix.lower()
    if suffix == ".py":
        return _toolbox(path.parent, dirs) if _TOOLS.search(_start_of(path)) else _python(path, dirs)
    if suffix in _RUNNERS and not (suffix == ".sh" and _holds_no_script(path)):
        source, *runner = _RUNNERS[suffix]
        return _ways(path, [(source, [*runner, str(path)])])
    if suffix in (".exe", ".cmd", ".bat") or re.match(
        rb"#!|\x7fELF|\xcf\xfa\xed\xfe|\xca\xfe\xba\xbe", _start_of(path)
    ):
        try:
            return _ways(path, [("program", [find_program(str(path), "", path.parent)])])
        except ServerError as error:
            raise UsageError(error.message) from None
    return None


def of_folder(folder: Path, dirs: Dirs) -> Proposal:
    if any(_TOOLS.search(_start_of(file)) for file in folder.glob("*.py") if file.is_file()):
        return _toolbox(folder, dirs)
    for name in (*_package_programs(folder), "server.py", "main.py"):
        if os.path.isfile(folder / name) and (found := of_file(Path(os.path.normpath(folder / name)), dirs)):
            return found
    raise UsageError(
        f"{dirs.short(folder)} is no toolbox, and has no server.py, main.py or built Node.js program. "
        "Give the file that starts the server, or its README."
    )


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(200_000)


def _holds_no_script(path: Path) -> bool:
    """A host's command that was saved to a file is read, since running it would start no server."""
    return bool(re.search(rb"(?m)^\w+ mcp add", _start_of(path)))


def _package_programs(folder: Path) -> list[str]:
    with suppress(OSError, ValueError):
        if isinstance(package := exact_json.loads(_start_of(folder / "package.json")), dict):
            programs = package.get("bin")
            named = [*(programs.values() if isinstance(programs, dict) else [programs]), package.get("main")]
            return [name for name in named if isinstance(name, str)]
    return []


def _toolbox(folder: Path, dirs: Dirs) -> Proposal:
    server = toolbox_server(folder.name or "toolbox", [folder], dirs)
    return Proposal(server.name, "toolbox", lambda _: server)


def _python(script: Path, dirs: Dirs) -> Proposal:
    near = [folder for folder in script.parents[:4] if folder not in (dirs.home, *dirs.home.parents)]
    ways: list[tuple[str, list[str]]] = []
    if re.search(rb"(?m)^# /// script", _start_of(script)):
        ways.append(("Python script that lists its dependencies", ["uv", "run", "--script", str(script)]))
    if python := next((it / name for it in near for name in _VENV_PYTHONS if os.path.isfile(it / name)), None):
        ways.append(("Python script in its virtual environment", [str(python), str(script)]))
    if project := next((folder for folder in near if os.path.isfile(folder / "pyproject.toml")), None):
        ways.append(("Python script in its project", ["uv", "run", "--directory", str(project), str(script)]))
    names = ("python", "py") if dirs.system == "windows" else ("python3", "python")
    ways.append(("Python script", [next(filter(Programs(dirs).anywhere, names), names[0]), str(script)]))
    return _ways(script, ways)


def _ways(path: Path, ways: list[tuple[str, list[str]]]) -> Proposal:
    (source, (command, *args)), *others = ways
    server = Server(suggest_name(str(path), ()), command, tuple(args))
    return Proposal(server.name, source, lambda _: server, ways=tuple(_ways(path, [way]) for way in others))
