"""A test file: JSON, which may have comments, for a server's repository."""

import hashlib
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from mcp_desk.base import exact_json
from mcp_desk.base.dirs import Dirs
from mcp_desk.base.document import newer_format
from mcp_desk.base.errors import FileError, UsageError
from mcp_desk.base.exact_json import JsonObject
from mcp_desk.base.files import stamp, write_whole
from mcp_desk.base.wording import count, listing, one_line, size, some_of
from mcp_desk.forms.values import identity
from mcp_desk.hosts.formats.editor import Flaw
from mcp_desk.hosts.formats.json_editor import JsonEditor
from mcp_desk.hosts.formats.json_text import JsonText
from mcp_desk.servers.server import Server
from mcp_desk.suites import portable
from mcp_desk.suites.saved import Mistake, SavedCall, as_json, check_keys, read_calls

VERSION = 1
LARGEST = 20_000_000
NAME = "mcp-tests.jsonc"


class Unseen(UsageError):
    """A file has tests that an export would replace, and that were never imported."""


@dataclass(frozen=True)
class SuiteFile:
    path: Path
    text: str
    content: JsonObject
    calls: list[SavedCall]
    server: Server | None = None
    needs: list[str] = field(default_factory=list)
    """The variables that its server cannot start without."""


def read_file(path: Path, dirs: Dirs) -> SuiteFile:
    """Raises `UsageError`, which names the place."""
    try:
        with path.open("rb") as file:
            raw = file.read(LARGEST + 1)
        if len(raw) > LARGEST:
            raise UsageError(f"{path} is over the limit of {size(LARGEST)}. Split it into several test files.")
        text = raw.decode("utf-8-sig")
        parsed = JsonEditor().parse(text, ())
        if parsed.ambiguity:
            raise parsed.ambiguity
        try:
            return _understood(path, text, parsed.entries, dirs)
        except Mistake as mistake:
            trail = JsonText.of(text).trail(mistake.place) if parsed.entries else ()
            raise Flaw(str(mistake), text, trail[-1].start if trail else 0) from None
    except OSError as error:
        raise UsageError(f"Could not read {path}: {error.strerror}. Give the path of a test file.") from None
    except UnicodeError:
        raise UsageError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except Flaw as flaw:
        raise UsageError(f"{path}, {flaw}{'' if str(flaw).endswith('?') else '.'}") from None


def _understood(path: Path, text: str, content: JsonObject, dirs: Dirs) -> SuiteFile:
    if type(version := content.get("version")) is int and version > VERSION:
        raise UsageError(newer_format(path).message)
    check_keys(content, {"version": object, "server": dict, "tests": dict})
    if type(version) is not int or version != VERSION or "tests" not in content:
        raise Mistake(f'a test file has "version": {VERSION} and "tests"', "version")
    calls = read_calls(content["tests"])
    if "server" not in content:
        return SuiteFile(path, text, content, calls)
    try:
        return SuiteFile(path, text, content, calls, *portable.read(content["server"], _folder_of(path), dirs))
    except Mistake as mistake:
        raise Mistake(f'in "server", {mistake}', "server", *mistake.place) from None


def digest(calls: Sequence[SavedCall]) -> str:
    return hashlib.sha256(exact_json.dumps(as_json(calls)).encode()).hexdigest()


def write_file(
    path: Path, server: Server, calls: Sequence[SavedCall], dirs: Dirs, may_replace: Callable[[SuiteFile], bool]
) -> list[str]:
    """In a file that is there already only the tests change. Gives notes on what the user should know.

    Raises `Unseen` if a test of that file would be lost and `may_replace` says no, and `UsageError` for another file.
    """
    stored, notes = portable.written(server, _folder_of(path), dirs)
    content: JsonObject = {"version": VERSION, "server": stored, "tests": as_json(calls)}
    before = stamp(path)
    old = _existing(path, dirs) if before and before[1] else None
    if old:
        ours = {(call.name, call.spelling) for call in calls}
        lost = [f"“{one_line(call.name, 60)}”" for call in old.calls if (call.name, call.spelling) not in ours]
        if lost and not may_replace(old):
            names = some_of(lost, 3)
            raise Unseen(f"Nothing was written: {path.name} has {count(len(lost), 'test')} of its own, {names}.")
        if old.content.get("server") != stored:
            notes = ['Its "server" differs from the settings here, and was left as it is.'] * bool(old.server)
        content = old.content | {"tests": content["tests"]}
    try:
        needs = old.needs if old else portable.read(stored, _folder_of(path), dirs)[1]
    except Mistake as mistake:
        raise UsageError(f"Nothing was written. Mend the settings of {server.name}: {mistake}.") from None
    if needs := list(dict.fromkeys([*needs, *(name for call in calls for name in call.variables)])):
        notes.append(f"It reads {listing(needs)} from the environment.")
    text = _spliced(old, content["tests"]) if old and JsonText.of(old.text).extras else ""
    text = text or f"{exact_json.dumps(content, indent=2)}\n".replace(
        "\n", "\r\n" if old and "\r\n" in old.text else "\n"
    )
    if len(encoded := text.encode()) > LARGEST:
        raise UsageError(f"These tests come to over {size(LARGEST)}, the limit of a test file. Delete the largest.")

    def unchanged() -> None:
        if stamp(path) != before:
            raise FileError(f"Another program changed {path} meanwhile, so it was left as it is. Try again.")

    write_whole(path, encoded, last_check=unchanged)
    if not before:
        path.chmod(0o644)  # it holds no secret, and CI may run as another user
    return notes


def _existing(path: Path, dirs: Dirs) -> SuiteFile:
    try:
        return read_file(path, dirs)
    except UsageError as error:
        raise UsageError(f"Nothing was written. Mend that file, or choose another name. {error.message}") from None


def _spliced(old: SuiteFile, tests: JsonObject) -> str:
    """Test by test, so that comments stay."""
    editor, text, had = JsonEditor(), old.text, as_json(old.calls)
    for name in had.keys() - tests.keys():
        text = editor.remove(text, ("tests", name))
    for name, test in tests.items():
        if identity(had.get(name)) != identity(test):
            keys = ("tests", name)
            text = editor.put(text, keys, test)
            if identity(editor.parse(text, keys).entries) != identity(test):  # the editor takes true for 1
                text = editor.put(editor.put(text, keys, None), keys, test)
    return text


def _folder_of(path: Path) -> Path:
    return Path(os.path.realpath(path)).parent
