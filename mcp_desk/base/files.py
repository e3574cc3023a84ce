"""Writing a file so that a reader sees all of the old one or all of the new one."""

import errno
import os
import stat
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
lazy from hashlib import sha256

lazy from filelock import FileLock, Timeout

from mcp_desk.base.errors import FileError

Stamp = tuple[int, int, int] | None

_DRAFT = ".mcp-desk.tmp"
_ABANDONED_AFTER_S = 600


def stamp(path: Path) -> Stamp:
    """A cheap value that changes when the file does. None if there is no such file."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino


def hashed_name(name: str, length: int = 20) -> str:
    """A file's name for a name that can hold anything, a secret included."""
    return sha256(name.encode(errors="surrogatepass")).hexdigest()[:length]


def private_folder(path: Path) -> Path:
    """Make a folder of ours that only its owner can enter."""
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise unwritable(path, error) from error
    return path


def unwritable(path: Path, error: OSError) -> FileError:
    fix = "Free some disk space" if error.errno in (errno.ENOSPC, errno.EDQUOT) else "Check its permissions"
    return FileError(f"Could not write {path}: {error.strerror or error}. Nothing was changed. {fix}, then try again.")


def write_whole(
    path: Path,
    content: bytes | Iterable[bytes],
    *,
    private: bool = False,
    last_check: Callable[[], object] = lambda: None,
) -> None:
    """Replace a file in one step, keeping its mode, its owner and any symlink to it. A new file is owner-only.

    With `private` it is owner-only whatever it was.
    `last_check` runs just before the replacement, and stops it by raising.
    """
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{target.name[:40]}.{os.urandom(4).hex()}{_DRAFT}")
    try:
        old = None
        with suppress(FileNotFoundError):
            old = target.stat()
        if old and not stat.S_ISREG(old.st_mode):
            raise PermissionError(0, "it is not a file")
        # A rename would get past a read-only file, which its owner marked so on purpose.
        if old and not (old.st_mode & stat.S_IWUSR and os.access(target, os.W_OK)):
            raise PermissionError(0, "it is read-only")
        target.parent.mkdir(parents=True, exist_ok=True)
        _sweep(target.parent)
        with open(draft, "xb", 2**16, opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.writelines([content] if isinstance(content, bytes) else content)
            file.flush()
            os.fsync(file.fileno())
        if old and not private:
            if hasattr(os, "chown"):
                with suppress(PermissionError):
                    os.chown(draft, old.st_uid, old.st_gid)
            draft.chmod(stat.S_IMODE(old.st_mode))
        _replace(draft, target, last_check)
    except OSError as error:
        raise unwritable(path, error) from error
    finally:
        with suppress(OSError):
            draft.unlink()


def _sweep(folder: Path) -> None:
    """Delete the drafts that killed writers left. A young one may belong to a writer that is still at work."""
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            with suppress(OSError):
                if entry.name.endswith(_DRAFT) and time.time() - entry.stat().st_mtime > _ABANDONED_AFTER_S:
                    Path(entry).unlink()


def _replace(draft: Path, target: Path, last_check: Callable[[], object]) -> None:
    # Windows refuses while any program has the file open, as readers and virus scanners do for a moment.
    deadline = time.monotonic() + (1 if os.name == "nt" else 0)
    while True:
        last_check()
        try:
            draft.replace(target)
            return
        except PermissionError:
            if time.monotonic() >= deadline:
                raise
            time.sleep(0.01)


@contextmanager
def locked(lock_file: Path) -> Iterator[None]:
    """Keep other MCP Desk processes and threads out of a read-change-write step."""
    private_folder(lock_file.parent)
    lock = FileLock(lock_file, timeout=10)
    try:
        lock.acquire(poll_interval=0.01)
    except Timeout:
        raise FileError(f"Another MCP Desk has held {lock_file} for 10 seconds. Try again when it is done.") from None
    except OSError as error:
        raise unwritable(lock_file, error) from error
    try:
        yield
    finally:
        lock.release()
