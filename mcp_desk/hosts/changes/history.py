"""The lasting list of changes to hosts' files, and the backup of each file as it was before.

The list holds no secrets. The backups do, and only their owner can read them.
"""

import hashlib
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from mcp_desk.base import exact_json
from mcp_desk.base.document import Document
from mcp_desk.base.errors import FileError
from mcp_desk.base.exact_json import JsonObject
from mcp_desk.base.files import private_folder, write_whole
from mcp_desk.hosts.changes.plan import Edit, Plan
from mcp_desk.hosts.config import Config

MAX_CHANGES = 200
MAX_BACKUP_BYTES = 256 * 2**20


class FileChange(NamedTuple):
    host: str
    path: str
    project: str
    backup: str
    """Empty if there was no file."""
    size: int
    written: str
    """The digest of the file as it was left."""
    entries: dict[str, str]
    """The digest of each entry that changed, as it was left. Empty if the file had none that could be read."""


class Change(NamedTuple):
    id: str
    time: float
    summary: str
    diff: str
    files: list[FileChange]
    adopted: Sequence[str] = ()
    """The names of the servers that it saved to the library."""
    undoes: str = ""

    def to_json(self) -> JsonObject:
        return self._asdict() | {"files": [file._asdict() for file in self.files]}


def file_digest(config: Config) -> str:
    return "" if config.content is None else hashlib.sha256(config.content).hexdigest()


def entry_digest(config: Config, name: str) -> str:
    """Empty if there is no such entry. A host that only reorders its keys has not changed it."""
    if name not in config.raw:
        return ""
    raw = config.raw[name]
    in_order = dict(sorted(raw.items())) if isinstance(raw, dict) else raw
    return hashlib.sha256(exact_json.dumps(in_order).encode()).hexdigest()


def _surplus(changes: list[Change], without: str) -> list[Change]:
    kept = [change for change in changes if change.id != without][-MAX_CHANGES:]
    while kept[1:] and sum(file.size for change in kept for file in change.files) > MAX_BACKUP_BYTES:
        del kept[0]
    return [change for change in changes if change not in kept]


class History:
    def __init__(self, folder: Path) -> None:
        self._document = Document(folder / "host-history.json", version=1)
        self.backups = folder / "backups"

    def changes(self) -> list[Change]:
        """Oldest first. An undo is a change too."""
        return self._parse(self._document.read())

    def undoable(self) -> list[Change]:
        changes = self.changes()
        undone = {change.undoes for change in changes}
        return [change for change in changes if not change.undoes and change.id not in undone]

    def backup_path(self, file: FileChange) -> Path:
        return self.backups / Path(file.backup).name

    def backup(self, file: FileChange) -> bytes | None:
        path = self.backup_path(file)
        try:
            return path.read_bytes() if file.backup else None
        except OSError as error:
            raise FileError(f"Could not read the backup {path}: {error.strerror}. Nothing was changed.") from error

    def record(self, plan: Plan) -> Change:
        """Call this before writing, so that no file is ever changed without a way back."""
        key = f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(3).hex()}"
        with self._document.edit() as content:
            changes = self._parse(content)
            files = [self._back_up(edit, f"{key}-{index}") for index, edit in enumerate(plan.edits)]
            adopted = [server.name for server in plan.adopts]
            change = Change(key, time.time(), plan.summary, plan.diff, files, adopted, plan.undoes)
            content["changes"] = [each.to_json() for each in (*changes, change)]
        return change

    def tidy(self, *, without: str = "") -> None:
        """Forget the oldest changes past the limits, and one that was recorded but could not be written."""
        if not _surplus(self.changes(), without):
            return
        with self._document.edit() as content:
            changes = self._parse(content)
            dropped = _surplus(changes, without)
            content["changes"] = [change.to_json() for change in changes if change not in dropped]
        for file in (file for change in dropped for file in change.files if file.backup):
            with suppress(OSError):
                self.backup_path(file).unlink()

    def _back_up(self, edit: Edit, key: str) -> FileChange:
        place, content, backup = edit.place, edit.before.content, ""
        if content is not None:
            backup = f"{key}-{place.host.id}{place.path.suffix}"
            write_whole(private_folder(self.backups) / backup, content)
        entries = {} if edit.before.fault else {name: entry_digest(edit.after, name) for name in edit.names}
        where = (place.host.id, str(place.path), str(place.project or ""))
        return FileChange(*where, backup, len(content or b""), file_digest(edit.after), entries)

    def _parse(self, content: JsonObject) -> list[Change]:
        try:
            return [
                Change(**change | {"files": [FileChange(**file) for file in change["files"]]})
                for change in content.get("changes", [])
            ]
        except (TypeError, KeyError) as error:
            raise self._document.damaged("a change in it is not as MCP Desk saves them") from error
