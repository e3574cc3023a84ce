"""A JSON file of our own, with a format version, that several processes may change at once."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from mcp_desk.base import exact_json
from mcp_desk.base.errors import FileError
from mcp_desk.base.exact_json import JsonObject
from mcp_desk.base.files import locked, write_whole


def newer_format(path: Path) -> FileError:
    return FileError(f"{path} was saved by a newer MCP Desk, and was left untouched. Upgrade MCP Desk to open it.")


class Document(NamedTuple):
    path: Path
    version: int

    def read(self) -> JsonObject:
        """The content; empty if the file is missing. One that is damaged or newer raises `FileError`."""
        try:
            raw = self.path.read_bytes()
            content = exact_json.loads(raw) if raw.strip() else {"version": self.version}
        except FileNotFoundError:
            return {"version": self.version}
        except OSError as error:
            raise FileError(f"Could not read {self.path}: {error.strerror}. Check its permissions.") from error
        except ValueError as error:
            raise self.damaged(str(error)) from error
        if not isinstance(content, dict) or not isinstance(content.get("version"), int):
            raise self.damaged('it has no "version" number')
        if content["version"] > self.version:
            raise newer_format(self.path)
        return content

    @contextmanager
    def edit(self) -> Iterator[JsonObject]:
        """Give the latest content to change in place, then save it. Nothing is saved if the block raises."""
        with locked(self.path.with_suffix(".lock")):
            content = self.read()
            yield content
            write_whole(self.path, f"{exact_json.dumps(content, indent=2)}\n".encode())

    def damaged(self, why: str) -> FileError:
        return FileError(f"{self.path} is damaged ({why}), and was left untouched. Mend it, or move it away.")
