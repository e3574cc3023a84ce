"""A toolbox's own `requirements.txt`, installed apart from MCP Desk's environment."""

import hashlib
import site
import subprocess
import sys
import sysconfig
from collections.abc import Iterator
from importlib import invalidate_caches, metadata
from pathlib import Path
lazy import shutil
lazy import tempfile

lazy from packaging.requirements import InvalidRequirement, Requirement

from mcp_desk.base.dirs import Dirs
from mcp_desk.base.errors import DeskError
from mcp_desk.base.files import private_folder
from mcp_desk.servers.installation import module_command

_active: dict[Path, list[str]] = {}  # as sys.path is, this is the whole process's


def activate(folder: Path, dirs: Dirs) -> None:
    """Make what the folder lists importable, installing it the first time. Progress goes to stderr."""
    for entry in _active.pop(folder, ()):
        sys.path.remove(entry)
    file = folder / "requirements.txt"
    try:
        listed = file.read_bytes()
    except FileNotFoundError:
        return
    except OSError as error:
        raise DeskError(f"It cannot be read: {error.strerror}. Check its permissions.") from error
    if _is_met(listed.decode("utf-8-sig", "replace")):
        return
    pins = "\n".join(sorted(_pins("mcp", set())))
    # Lines such as "-r more.txt" and "./vendor/x" count from the folder, so it is part of the key.
    key = f"{folder}\n{sys.implementation.cache_tag} {sysconfig.get_platform()}\n{pins}\n".encode(errors="replace")
    target = dirs.data / "dependencies" / hashlib.sha256(key + listed).hexdigest()[:20]
    if not target.is_dir():
        _install(file, pins, target)
    before = list(sys.path)
    site.addsitedir(str(target))
    _active[folder] = added = [entry for entry in sys.path if entry not in before]
    sys.path[:] = [*added, *before]
    invalidate_caches()


def _is_met(listed: str) -> bool:
    """Whether MCP Desk's own environment has it all. Anything but plain names and versions is left to the installer."""
    try:
        wanted = [Requirement(line) for each in listed.splitlines() if (line := each.partition("#")[0].strip())]
        return all(
            not (each.url or each.extras) and each.specifier.contains(metadata.version(each.name), prereleases=True)
            for each in wanted
            if not each.marker or each.marker.evaluate()
        )
    except InvalidRequirement, metadata.PackageNotFoundError:
        return False


def _pins(name: str, seen: set[str]) -> Iterator[str]:
    """The SDK and all that it needs are imported already, so a toolbox cannot have other versions of them."""
    try:
        installed = metadata.distribution(name)
    except metadata.PackageNotFoundError:
        return
    if installed.name not in seen:
        seen.add(installed.name)
        yield f"{installed.name}=={installed.version}"
        for needed in map(Requirement, installed.requires or ()):
            if not needed.marker or needed.marker.evaluate({"extra": ""}):
                yield from _pins(needed.name, seen)


def _install(file: Path, pins: str, target: Path) -> None:
    """Into a draft that is then renamed, so that an install is whole or absent, also with two servers at once."""
    print(f"Installing what {file} lists…", file=sys.stderr, flush=True)
    with tempfile.TemporaryDirectory(dir=private_folder(target.parent), prefix="draft-") as scratch:
        draft, constraints = Path(scratch, "packages"), Path(scratch, "pins.txt")
        draft.mkdir()
        constraints.write_text(pins, encoding="utf-8")
        command = [*_installer(), "--target", str(draft), "-r", file.name, "-c", str(constraints)]
        said = []
        with subprocess.Popen(
            command,
            cwd=file.parent,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        ) as installing:
            for line in installing.stdout or ():
                said.append(line)
                print(line, end="", file=sys.stderr, flush=True)
        if installing.returncode:
            raise DeskError(
                "Its packages could not be installed. Check the names, the versions and the network, then rescan.",
                "".join(said[-15:]),
            )
        try:
            draft.rename(target)
        except OSError:
            if not target.is_dir():
                raise


def _installer() -> list[str]:
    if any(metadata.distributions(name="pip")):
        return module_command("pip", "install", "--disable-pip-version-check", "--no-input")
    # `uv tool install` leaves pip out, and a host's PATH may not have uv's usual folder.
    if uv := shutil.which("uv") or shutil.which("uv", path=Path.home() / ".local/bin"):
        return [uv, "pip", "install", "--python", sys.executable]
    raise DeskError(f"Installing it needs pip or uv. Install uv, or run: {sys.executable} -m ensurepip")
