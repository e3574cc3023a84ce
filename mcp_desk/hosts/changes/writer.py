"""Applies a plan: all of its files or none, backed up first, and never over an edit that it has not seen."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from typing import NamedTuple

from mcp_desk.base.errors import DeskError, FileError
from mcp_desk.base.files import stamp, unwritable, write_whole
from mcp_desk.hosts.changes.history import Change, History, file_digest
from mcp_desk.hosts.changes.plan import Edit, Plan
from mcp_desk.hosts.changes.snapshots import Snapshots
from mcp_desk.hosts.config import Config, Place
from mcp_desk.hosts.reader import Reader
from mcp_desk.hosts.table import Host
from mcp_desk.servers.keychain import Keychain
from mcp_desk.servers.library import Library
lazy from mcp_desk.hosts.live.running import RunningApp

_ATTEMPTS = 5
_LOCK_LASTS = 10
"""Seconds after which a host's lock counts as left behind, by its own rule."""


class Outcome(NamedTuple):
    message: str
    """What changed, in which file, and what to do next."""
    change: Change | None = None
    """None if there was nothing to do."""
    at_risk: bool = False
    """A running host will save over the change."""


class _Stale(Exception):
    """A file is no longer as the plan saw it."""


def running_apps(plan: Plan) -> list[RunningApp]:
    if not (places := {edit.place.host: edit.place for edit in plan.edits if edit.place.host.overwriter}):
        return []
    return [app for host, place in places.items() if (app := RunningApp.find(host, place.dirs.system))]


class Writer:
    def __init__(self, reader: Reader, library: Library, history: History, snapshots: Snapshots) -> None:
        self._reader, self._library, self._history, self._snapshots = reader, library, history, snapshots

    def apply(self, plan: Plan, *, restart: bool) -> Outcome:
        apps = running_apps(plan)
        if not (apps and restart):
            return self._apply(plan, running=[app.host for app in apps])
        with self._snapshots.lock(), suppress(FileError):  # an app may lose servers on its way out
            self._snapshots.check([self._reader.read(edit.place) for edit in plan.edits])
        gone: list[RunningApp] = []
        try:
            try:
                for app in apps:
                    app.quit()
                    gone.append(app)
                outcome = self._apply(plan, restarted=[app.host for app in apps])
            finally:
                opened = [app.open() for app in gone]
        except DeskError as error:
            raise type(error)(" ".join([error.message, *opened]), error.detail) from error
        return outcome._replace(message=" ".join([outcome.message, *opened]))

    def _apply(self, plan: Plan, *, running: Sequence[Host] = (), restarted: Sequence[Host] = ()) -> Outcome:
        agreed = plan.asks
        with self._snapshots.lock():
            for _ in range(_ATTEMPTS):
                self._check_undo(plan)
                if not plan.edits and not plan.undoes:
                    return Outcome(plan.summary)
                with suppress(_Stale):
                    change = self._write(plan)
                    break
                for edit in plan.edits:
                    self._reader.expect(edit.before)
                plan = plan.again()
                if unasked := [ask.message for ask in plan.asks if ask not in agreed]:
                    raise FileError(f"The file changed just now, and was left untouched. {unasked[0]} Try again.")
            else:
                raise FileError("Another program keeps changing the file, so it was left untouched. Try again.")
            for edit in plan.edits:
                with suppress(FileError):  # the change is made, and the next check reports what is wrong here
                    self._snapshots.note(edit, at_risk=edit.place.host in running)
                    for twin in self._reader.twins(edit.place):
                        before, after = (Config.of(twin, side.content) for side in (edit.before, edit.after))
                        self._snapshots.note(Edit(before, after), at_risk=twin.host in running)
        hosts = dict.fromkeys(edit.place.host for edit in plan.edits if edit.place.host not in restarted)
        steps = [_at_risk(host) if host in running else host.next_step for host in hosts]
        message = " ".join([plan.summary, *dict.fromkeys(plan.notes), *steps, plan.last_step]).rstrip()
        return Outcome(message, change, bool(running))

    def _check_undo(self, plan: Plan) -> None:
        """A change to the text around the entries can be taken back only as a whole."""
        changes = self._history.changes() if plan.undoes else []
        for file in (file for change in changes if change.id == plan.undoes for file in change.files):
            starts = (file_digest(edit.before) for edit in plan.edits)
            if not file.entries and file.written not in starts:
                earlier = f" The earlier text is in {self._history.backup_path(file)}." if file.backup else ""
                raise FileError(f"{file.path} has been edited since, and undoing would lose that edit.{earlier}")

    def _write(self, plan: Plan) -> Change:
        for edit in plan.edits:
            if plan.edit_of(edit.place) is edit:
                _check(edit.before)
        change = self._history.record(plan)
        take_back = [partial(self._history.tidy, without=change.id)]
        try:
            keychain = Keychain(self._reader.dirs)
            for reference, value in plan.secrets.items():
                keychain.set(reference, value)
                take_back.append(partial(keychain.delete, reference))
            for name, server in plan.saves.items():
                old = self._library.servers().get(name)
                self._library.save(server, replacing=name)
                undo = partial(self._library.save, old, replacing=name) if old else partial(self._library.remove, name)
                take_back.append(undo)
            for server in plan.adopts:
                self._library.save(server)
                take_back.append(partial(self._library.remove, server.name))
            for edit in plan.edits:
                self._replace(edit.before, edit.after)
                take_back.append(partial(self._replace, edit.after, edit.before))
        except Exception:
            # If a file cannot be put back, the steps before it stay too, so that Undo can still do it.
            with suppress(FileError, _Stale):
                for step in reversed(take_back):
                    step()
            raise
        with suppress(FileError):  # the change is made; these only clear up after it
            for server in plan.releases:
                self._library.remove(server.name)
            self._history.tidy()
        return change

    def _replace(self, old: Config, new: Config) -> None:
        path = old.place.path
        if new.content is not None:
            with _hosts_lock(old.place) if old.place.host.locks and old.content is not None else nullcontext():
                write_whole(path, new.content, last_check=partial(_check, old))
        else:
            _check(old)
            try:
                path.resolve().unlink()
            except OSError as error:
                raise unwritable(path, error) from error
        self._reader.expect(new)


@contextmanager
def _hosts_lock(place: Place) -> Iterator[None]:
    """Take the lock that a host takes around its own writes: a folder beside the file."""
    folder, deadline = place.path.with_name(f"{place.path.name}.lock"), time.monotonic() + _LOCK_LASTS + 1
    try:
        while True:
            with suppress(FileExistsError):
                folder.mkdir()
                break
            if time.monotonic() > deadline:
                raise place.fault(f"is locked by {place.host.name}", "Try again.")
            if (held := stamp(folder)) and time.time() - held[0] / 1e9 > _LOCK_LASTS:
                with suppress(FileNotFoundError):
                    folder.rmdir()
            time.sleep(0.02)
    except OSError as error:
        raise unwritable(place.path, error) from error
    try:
        yield
    finally:
        with suppress(OSError):
            folder.rmdir()


def _check(config: Config) -> None:
    if config.place.content() != config.content:
        raise _Stale


def _at_risk(host: Host) -> str:
    return (
        f"{host.name} is running and will save over this edit. Quit it fully (closing its window is not enough) and "
        "open it again. If the edit is gone by then, MCP Desk can restore it."
    )
