"""The lasting record of calls, which the window and the command line both write.

A folder for each server holds one for each tool, resource or prompt. A run is one file, with its result in a second,
and neither ever changes, so processes need no lock.
"""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
lazy import shutil

from mcp_desk.base import exact_json
from mcp_desk.base.document import Document
from mcp_desk.base.errors import DeskError, FileError
from mcp_desk.base.events import Event
from mcp_desk.base.exact_json import Json, JsonObject
from mcp_desk.base.files import hashed_name, private_folder, stamp, unwritable, write_whole
from mcp_desk.base.json_values import heavier
from mcp_desk.client.calls import Call, Outcome
from mcp_desk.client.offers import Offer
from mcp_desk.traffic.redact import Redactor
lazy from mcp_desk.client.repeating import without_passwords

MOST_RUNS = 50
LARGEST_ARGUMENTS = 250_000
LARGEST_RESULT = 2_000_000
MOST_BYTES = 200_000_000
_VERSION = 1
_BLOCK = 4096  # what the smallest file takes on disk; counting it bounds the number of files too
_AFTER_THE_PAINT = 0.1


@dataclass(eq=False, kw_only=True)
class PastCall(Call):
    """A call as the history has it. Its result comes from `History.with_result`."""

    masked: bool
    """Whether a mask stands for a secret in its arguments."""
    has_arguments: bool
    """False if they were too large to keep."""


class History:
    """All work is done in order on one thread of its own. Futures raise `FileError`."""

    def __init__(self, folder: Path) -> None:
        self.changed: Event[()] = Event()
        """Emitted on the history's thread."""
        self.problem: FileError | None = None
        """Why the last change could not be made."""
        self._folder = folder / "history"
        self._format = Document(self._folder / "format.json", _VERSION)
        self._thread = ThreadPoolExecutor(1, "history")
        self._closing = threading.Event()
        self._until_sweep = 0

    def record(self, server: str, call: Call, redactor: Redactor) -> None:
        due = time.monotonic() + _AFTER_THE_PAINT

        def write() -> None:
            self._closing.wait(due - time.monotonic())
            self._write(self._place(server, call.offer), call, redactor)

        self._change(write)

    def runs(self, server: str, offer: Offer) -> Future[list[PastCall]]:
        """The newest first."""

        def read() -> list[PastCall]:
            with self._checked():
                files = sorted(self._place(server, offer).glob("*.run"), reverse=True)
                return [run for file in files if (run := _read_run(file, server, offer))]

        return self._thread.submit(read)

    def with_result(self, server: str, call: Call) -> Future[Call]:
        """The same call, its result filled in if the history has it."""

        def read() -> Call:
            if isinstance(call, PastCall) and call.result is None:
                with suppress(OSError, ValueError):
                    result = exact_json.loads((self._place(server, call.offer) / f"{call.id}.result").read_bytes())
                    call.result = result if isinstance(result, dict) else None
            return call

        return self._thread.submit(read)

    def clear(self, server: str, offer: Offer | None = None) -> None:
        def remove() -> None:
            with suppress(FileNotFoundError):
                shutil.rmtree(self._place(server, offer))

        self._change(remove)

    def rename_server(self, old: str, new: str) -> None:
        def move() -> None:
            for file in list(self._place(old).glob("*/*")):
                file.replace(private_folder(self._place(new) / file.parent.name) / file.name)
            shutil.rmtree(self._place(old), ignore_errors=True)

        self._change(move)

    def close(self) -> None:
        """Finish what is waiting."""
        self._closing.set()
        self._thread.shutdown()

    def _place(self, server: str, offer: Offer | None = None) -> Path:
        names = [server, f"{offer.kind} {offer.key}"] if offer else [server]
        return self._folder.joinpath(*map(hashed_name, names))

    @contextmanager
    def _checked(self) -> Iterator[None]:
        self._format.read()
        try:
            yield
        except OSError as error:
            raise unwritable(self._folder, error) from error

    def _change(self, work: Callable[[], None]) -> None:
        def guarded() -> None:
            try:
                with self._checked():
                    work()
                self.problem = None
            except FileError as error:
                self.problem = error
            self.changed.emit()

        if not self._closing.is_set():
            self._thread.submit(guarded)

    def _write(self, place: Path, call: Call, redactor: Redactor) -> None:
        for folder in (self._folder, place.parent, place):
            private_folder(folder)
        if not self._format.path.exists():
            write_whole(self._format.path, _encoded({"version": _VERSION}))
        run, result = _describe(call, redactor)
        if result:
            write_whole(place / f"{call.id}.result", result)
        write_whole(place / f"{call.id}.run", run)
        for file in sorted(place.glob("*.run"))[:-MOST_RUNS]:
            _forget(file)
        self._until_sweep -= len(run) + len(result) + 2 * _BLOCK
        if self._until_sweep < 0:
            self._sweep()

    def _sweep(self) -> None:
        """Drop the oldest runs of all, leaving room for what is written before the next sweep."""
        self._until_sweep = MOST_BYTES // 10
        room = MOST_BYTES - self._until_sweep
        for file in sorted(self._folder.glob("*/*/*.r*"), key=lambda file: file.name, reverse=True):
            room -= max((stamp(file) or (0, 0, 0))[1], _BLOCK)
            if room < 0:
                _forget(file)


def _forget(file: Path) -> None:
    for ending in (".run", ".result"):
        file.with_suffix(ending).unlink(missing_ok=True)


def _encoded(value: Json) -> bytes:
    return exact_json.dumps(value).encode()


def _within(value: JsonObject, limit: int) -> bytes:
    """Its JSON, or nothing if that is too long. Writing out a huge value just to measure it would stall the window."""
    with suppress(RecursionError):
        if not heavier(value, limit * 4) and len(encoded := _encoded(value)) <= limit:
            return encoded
    return b""


def _describe(call: Call, redactor: Redactor) -> tuple[bytes, bytes]:
    """The run and its result, as they are stored."""
    sent = _within(call.arguments, LARGEST_ARGUMENTS)
    arguments = without_passwords(call.offer, call.arguments)[0]

    def masked(text: str, most: int) -> str:
        return redactor.text(text)[:most]

    kept = sent and redactor.bytes(_encoded(arguments))
    result = b"" if call.result is None else redactor.bytes(_within(call.result, LARGEST_RESULT))
    error = call.error and [masked(text, 20_000) for text in (call.error.message, call.error.detail)]
    run = _encoded(
        {
            "started": call.started,
            "seconds": call.seconds,
            "outcome": call.outcome.name,
            "arguments": exact_json.loads(kept) if kept else None,
            "masked": kept != sent,
            "error": error,
            "warnings": [masked(warning, 2000) for warning in call.warnings[:10]],
        }
    )
    return run, result


def _read_run(file: Path, server: str, offer: Offer) -> PastCall | None:
    """None for one that is damaged, or that another process has just dropped."""
    try:
        run = exact_json.loads(file.read_bytes())
        return PastCall(
            server,
            offer,
            dict(run["arguments"] or {}),
            id=file.stem,
            started=float(run["started"]),
            seconds=float(run["seconds"]),
            outcome=Outcome[run["outcome"]],
            error=DeskError(*map(str, run["error"])) if run["error"] else None,
            warnings=list(map(str, run["warnings"])),
            masked=bool(run["masked"]),
            has_arguments=run["arguments"] is not None,
        )
    except OSError, ValueError, KeyError, TypeError:
        return None
