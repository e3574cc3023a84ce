"""A bundle's zip file: what it holds, and unpacking it whole into one folder and nowhere else."""

import hashlib
import io
import os
import re
import stat
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo
lazy import shutil

from mcp_desk.base.dirs import System
from mcp_desk.base.errors import FileError, UsageError
from mcp_desk.base.files import unwritable
from mcp_desk.base.wording import one_line
from mcp_desk.importing.bundles import unpacked

MOST_ENTRIES = 100_000
_LARGEST_INDEX = 32 * 2**20
_LARGEST_MANIFEST = 4 * 2**20
_MANIFEST = "manifest.json"
_ESCAPES = re.compile(r"^/|^[A-Za-z]:|(^|/)\.\.(/|$)")
_NOT_ON_WINDOWS = re.compile(
    r'(?i)[<>:"|?*\x00-\x1f]|[. ](/|$)|(^|/)(CON|PRN|AUX|NUL|CONIN\$|CONOUT\$|(COM|LPT)[\d¹²³]) *(\.|/|$)'
)
_TOO_MANY = f"The bundle is over the limit of {MOST_ENTRIES:,} files. Unpack it yourself, and add its command."


class _Bounded(io.BufferedReader):
    """zipfile reads and parses the whole index before anything can count its entries."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size and size > _LARGEST_INDEX:
            raise UsageError(_TOO_MANY)
        return super().read(size)


@dataclass(frozen=True)
class Archive:
    path: Path
    system: System
    manifest: bytes
    files: dict[str, ZipInfo]
    folders: list[str]
    links: list[str]
    """They are not unpacked, since one could lead out of the folder."""
    digest: str

    @classmethod
    def read(cls, path: Path, system: System) -> Archive:
        with _opened(path) as zipped:
            return cls._of(zipped, path, system)

    @classmethod
    def _of(cls, zipped: ZipFile, path: Path, system: System) -> Archive:
        if len(entries := zipped.infolist()) > MOST_ENTRIES:
            raise UsageError(_TOO_MANY)
        # zipfile stops at an entry's stated size and then fails its checksum, so a false size gains nothing.
        unpacked.check_size(sum(entry.file_size for entry in entries))
        files, folders, links, digest = {}, [], [], hashlib.sha256()
        for entry in entries:
            name = _checked_name(entry, system)
            digest.update(ascii((name, entry.CRC, entry.file_size, entry.external_attr)).encode())
            if stat.S_ISLNK(entry.external_attr >> 16):
                links.append(name)
            elif not name or entry.filename.endswith(("/", "\\")):
                folders.append(name)
            elif name in files:
                raise _refused(name, "twice")
            else:
                files[name] = entry
        if _MANIFEST not in files:
            inner = next((name for name in files if name.partition("/")[2] == _MANIFEST), None)
            fix = f"It has {one_line(inner, 80)}: pack the folder’s content" if inner else "Make one"
            raise UsageError(f"{path.name} has no {_MANIFEST} at its top, so it is no bundle. {fix} with “mcpb pack”.")
        if files[_MANIFEST].file_size > _LARGEST_MANIFEST:
            raise UsageError(f"The {_MANIFEST} of {path.name} is over the limit of 4 MiB. Tell its author.")
        with zipped.open(files[_MANIFEST]) as file:
            digest.update(manifest := file.read(_LARGEST_MANIFEST))
        return cls(path, system, manifest, files, folders, links, digest.hexdigest())

    def unpack(self, folder: Path, programs: Collection[str]) -> None:
        """`programs` become executable even if they were packed on Windows, which has no such mark."""
        unpacked.wanted(folder)
        target = unpacked.any_length(folder)
        if all(os.path.isfile(target / name) for name in self.files):
            return
        with _opened(self.path) as zipped:
            if (now := self._of(zipped, self.path, self.system)).digest != self.digest:
                raise UsageError(f"{self.path.name} has changed since it was read. Open it again.")
            try:
                with unpacked.draft(folder.parent) as work:
                    now._write(zipped, work / "new", programs)
                    with suppress(FileNotFoundError):  # one that has lost files
                        target.rename(work / "old")
                    (work / "new").rename(target)
            except OSError as error:
                raise unwritable(folder, error) from error

    def _write(self, zipped: ZipFile, folder: Path, programs: Collection[str]) -> None:
        for name in {*self.folders, *(name.rpartition("/")[0] for name in self.files)}:
            (folder / name).mkdir(parents=True, exist_ok=True)
        for name, entry in self.files.items():
            try:
                with zipped.open(entry) as source, (folder / name).open("xb") as file:
                    shutil.copyfileobj(source, file)
            except FileExistsError:
                raise _refused(name, "under two names that are one on this system") from None
            if name in programs or entry.external_attr >> 16 & 0o111:
                (folder / name).chmod(0o755)


@contextmanager
def _opened(path: Path) -> Iterator[ZipFile]:
    try:
        with _Bounded(io.FileIO(path)) as file, ZipFile(file) as zipped:
            yield zipped
    except (BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OverflowError) as error:
        raise UsageError(f"{path.name} is damaged, or is not a zip file as a bundle is. Download it again.") from error
    except OSError as error:
        raise FileError(f"Could not read {path}: {error.strerror or error}. Check the file.") from error


def _checked_name(entry: ZipInfo, system: System) -> str:
    spelled = entry.filename.replace("\\", "/")  # as Windows PowerShell packs them
    if _ESCAPES.search(spelled):
        raise _refused(spelled, "at a path that leads out of its folder")
    name = "/".join(parts := [part for part in spelled.split("/") if part not in ("", ".")])
    if len(parts) > 100:
        raise _refused(name, "more than 100 folders deep")
    if system == "windows" and _NOT_ON_WINDOWS.search(name):
        raise _refused(name, "under a name that Windows does not allow")
    if entry.flag_bits & 1:
        raise _refused(name, "behind a password")
    if entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):  # zipfile expands the others with no bound on memory
        raise _refused(name, "in a compression other than Deflate")
    return name


def _refused(name: str, how: str) -> UsageError:
    return UsageError(f"The bundle holds “{one_line(name, 100)}” {how}, so nothing was unpacked. Tell its author.")
