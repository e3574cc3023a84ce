"""This installation's programs, whether it is a Python environment or the bundle."""

import os
import re
import sys
from pathlib import Path
lazy import tempfile

from mcp_desk.base.errors import UsageError
from mcp_desk.base.patterns import lazy_regex

RUN_MODULE = "-EPm"
"""Python then ignores a server's PYTHONHOME and PYTHONPATH, and the files of the folder that it starts in."""

# Where uvx, `uv run --with` and `pipx run` keep the environments that they delete later.
_THROWAWAY = lazy_regex(r"/(archive|environments|builds)-v\d+/|/pipx/\.?cache/|/(\.cache|caches)/pipx/", re.IGNORECASE)


def is_bundle() -> bool:
    return bool(getattr(sys, "frozen", False))


def module_command(module: str, *args: str) -> list[str]:
    """Runs a module in a process of its own. The bundle's programs take Python's options for this."""
    return [sys.executable, "-Xutf8", RUN_MODULE, module, *args]


def bundled(name: str) -> str:
    """One of the bundle's programs, which are side by side."""
    return str(Path(sys.executable).with_name(f"{name}.exe" if sys.platform == "win32" else name))


def windowless_command(name: str, module: str) -> tuple[str, ...]:
    """A program of ours, in a form that can be written down and that opens no console on Windows.

    Not the script that pip makes, which cannot give Python an option.
    """
    if is_bundle():
        return (bundled(name),)
    python = Path(sys.executable)
    if sys.platform == "win32" and (windowless := python.with_name("pythonw.exe")).exists():
        python = windowless
    return str(python), RUN_MODULE, module


def require_lasting(loss: str) -> None:
    """Raises `UsageError` if this installation will soon be gone. `loss` says what would then break."""
    if not is_bundle():
        if _THROWAWAY.search(f"{Path(sys.prefix).as_posix()}/"):
            raise UsageError(
                f"This MCP Desk runs from a temporary environment, so {loss} when that is deleted. "
                "Install it with “uv tool install” or “pipx install”, then try again."
            )
    elif place := _passing_place(Path(sys.executable)):
        cure = "Drag it to Applications" if sys.platform == "darwin" else "Unpack it into a folder that you will keep"
        raise UsageError(
            f"This MCP Desk runs from {place}, so {loss} when that is gone. {cure}, start it there, then try again."
        )


def _passing_place(program: Path) -> str:
    if "AppTranslocation" in program.parts:
        return "a copy that macOS makes of an app that was never moved"
    # A drive is under /Volumes too, but can be written.
    if sys.platform != "win32" and program.is_relative_to("/Volumes") and os.statvfs(program).f_flag & os.ST_RDONLY:
        return "a disk image"
    unpacked_by_gnome = any(part.startswith(".fr-") for part in program.parts)
    if unpacked_by_gnome or program.resolve().is_relative_to(Path(tempfile.gettempdir()).resolve()):
        return "a temporary folder"
    return ""
