"""Makes the checkout's own environment, and makes it again when it can no longer be trusted."""

import errno
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def run_aside(command: list[str], cwd: Path | None = None) -> int:
    """Run a set-up tool away from stdin and stdout, which belong to the command that the user asked for."""
    return subprocess.call(command, cwd=cwd, stdin=subprocess.DEVNULL, stdout=sys.stderr)


@contextmanager
def one_at_a_time() -> Iterator[None]:
    """Make a second set-up wait. The lock is on this file, since the environment may be deleted under it."""
    with Path(__file__).open("rb", buffering=0) as file:
        file.seek(1 << 30)  # on Windows, locked bytes cannot be read
        if not _lock(file.fileno()):
            say("Waiting for another set-up of this checkout to finish.")
            while not _lock(file.fileno()):
                time.sleep(0.2)
        yield


def _lock(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        if error.errno in (errno.EAGAIN, errno.EACCES, 0):  # Wine gives 0
            return False
        raise
    return True


def install(root: Path, python: Path, requirement: str) -> None:
    folder = python.parent.parent
    unfinished = folder / "unfinished"
    if unfinished.exists() or not _usable(python):
        _create(folder)
    say(f"Installing MCP Desk's requirements in {folder}. Later starts skip this.")
    unfinished.touch()
    for done in folder.glob("*.done"):
        done.unlink()
    code = run_aside(
        [str(python), "-m", "pip", "install", "-q", "--disable-pip-version-check", "-e", requirement], root
    )
    if code in (0, 1, 2):  # pip ended by itself, so no package is half written
        unfinished.unlink()
    if code:
        sys.exit("The requirements were not installed; pip says why above. Check the network, then run this again.")


def _usable(python: Path) -> bool:
    """Whether it runs, has pip, and was made in this place: its scripts hold their own absolute path."""
    try:
        activate = (python.parent / ("activate.bat" if os.name == "nt" else "activate")).read_bytes()
        check = [str(python), "-c", "import pip, sys; assert sys.version_info >= (3, 15)"]
        in_place = os.fsencode(python.parent.parent) in activate
        return in_place and subprocess.run(check, capture_output=True, check=False).returncode == 0
    except OSError:
        return False


def _create(folder: Path) -> None:
    if not (find_spec("venv") and find_spec("ensurepip")):
        sys.exit(
            f"{sys.executable} lacks the venv or ensurepip module, so it cannot make an environment. "
            f"On Debian and Ubuntu, run this and try again:\n  sudo apt-get install python3.{sys.version_info[1]}-venv"
        )
    if run_aside([sys.executable, "-m", "venv", "--clear", str(folder)]):
        sys.exit(
            f"Could not make {folder}; Python says why above. Mend that or delete the folder, then run this again."
        )
