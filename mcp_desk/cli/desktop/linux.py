"""A desktop entry, an icon and a MIME type, in the user's own data folder."""

import re
import subprocess
from pathlib import Path
lazy import shutil

from mcp_desk.base.dirs import Dirs, resource
from mcp_desk.base.files import unwritable, write_whole
from mcp_desk.servers.own_command import own_command

_ENTRY = "applications/mcp-desk.desktop"
_COPIES = {
    "icons/hicolor/scalable/apps/mcp-desk.svg": ("icons", "app.svg"),
    "mime/packages/mcp-desk.xml": ("desktop", "mcp-desk.xml"),
}


def add(dirs: Dirs) -> None:
    share = _share(dirs)
    for name, source in _COPIES.items():
        write_whole(share / name, resource(*source).read_bytes())
    program, args = own_command("open")
    # Desktops look for the program before they undo the doubling of a percent sign.
    command = " ".join(map(_quoted, (*(["env"] if "%" in program else []), program, *args)))
    entry = resource("desktop", "mcp-desk.desktop").read_text(encoding="utf-8").format(command=command)
    write_whole(share / _ENTRY, entry.encode(errors="surrogateescape"))
    _refresh(share)


def remove(dirs: Dirs) -> bool:
    share = _share(dirs)
    present = [share / name for name in (_ENTRY, *_COPIES) if (share / name).exists()]
    for path in present:
        try:
            path.unlink()
        except OSError as error:
            raise unwritable(path, error) from error
    if present:
        _refresh(share)
    return bool(present)


def _share(dirs: Dirs) -> Path:
    return Path(dirs.env.get("XDG_DATA_HOME") or dirs.home / ".local/share")


def _quoted(word: str) -> str:
    """A word of `Exec` is escaped twice: as an argument, then as any value of the file."""
    if not re.fullmatch(r"[\w/.-]+", word):
        word = '"' + re.sub(r'["`$\\]', r"\\\g<0>", word) + '"'
    return word.replace("\\", "\\\\").replace("\n", "\\n").replace("%", "%%")


def _refresh(share: Path) -> None:
    """A desktop that lacks these programs has no such caches."""
    for name, folder in (("update-mime-database", "mime"), ("update-desktop-database", "applications")):
        if program := shutil.which(name):
            subprocess.run([program, share / folder], capture_output=True)
