"""Applies a plan: all of its files or none, backed up first, and never over an edit that it has not seen."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from mcp_desk.base.errors import FileError
from mcp_desk.base.files import locked, unwritable, write_whole
from mcp_desk.hosts.config import Config
from mcp_desk.hosts.history import Change, History
from mcp_desk.hosts.plan import Plan
from mcp_desk.hosts.reader import Reader
from mcp_desk.servers.library import Library

_ATTEMPTS = 5


@dataclass(frozen=True)
class Outcome:
    message: str
    """What changed, in which file, and what to do next."""
    change: Change | None = None
    """None if there was nothing to do."""
    at_risk: bool = False
    """A running host will save over the change."""


class _Stale(Exception):
    """A file is no longer as the plan saw it."""


class Writer:
    def __init__(self, reader: Reader, library: Library, history: History) -> None:
        self._reader, self._library, self._history = reader, library, history

    def apply(self, plan: Plan) -> Outcome:
        agreed = plan.asks
        with locked(self._reader.dirs.data / "hosts.lock"):
            for _ in range(_ATTEMPTS):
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
        return _outcome(plan, change)

    def _write(self, plan: Plan) -> Change:
        for edit in plan.edits:
            _check(edit.before)
        change = self._history.record(plan)
        take_back = [partial(self._history.tidy, without=change.id)]
        try:
            if plan.adopts:
                self._library.save(plan.adopts)
                take_back.append(partial(self._library.remove, plan.adopts.name))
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
            if plan.releases:
                self._library.remove(plan.releases.name)
            self._history.tidy()
        return change

    def _replace(self, old: Config, new: Config) -> None:
        path = old.place.path
        if new.content is not None:
            write_whole(path, new.content, last_check=partial(_check, old))
        else:
            _check(old)
            try:
                path.resolve().unlink()
            except OSError as error:
                raise unwritable(path, error) from error
        self._reader.expect(new)


def _check(config: Config) -> None:
    if config.place.content() != config.content:
        raise _Stale


def _outcome(plan: Plan, change: Change) -> Outcome:
    hosts = dict.fromkeys(edit.place.host for edit in plan.edits)
    running = [host for host in hosts if host.would_overwrite()]
    steps = [
        f"{host.name} is running and will save over this edit. Quit it fully (closing its window is not enough), "
        "repeat the change if it is gone, then open it again."
        if host in running
        else host.next_step
        for host in hosts
    ]
    return Outcome(" ".join([plan.summary, *dict.fromkeys(plan.notes), *steps]), change, bool(running))
