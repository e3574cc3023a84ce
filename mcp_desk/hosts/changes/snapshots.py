"""The last good servers of each of the user's host files, and what has vanished from them since.

They hold secrets, as the hosts' files do, and only their owner can read them.
"""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import asdict, dataclass, field
from pathlib import Path
from threading import RLock

from mcp_desk.base import exact_json
from mcp_desk.base.document import Document
from mcp_desk.base.exact_json import JsonObject
from mcp_desk.base.files import locked, stamp
from mcp_desk.base.wording import count, listing, one_line
from mcp_desk.hosts.changes.history import entry_digest
from mcp_desk.hosts.changes.plan import Edit
from mcp_desk.hosts.config import Config, Place
from mcp_desk.hosts.entries.diffs import diff

MAX_FILES = 64
MAX_CHARACTERS = 2**20
"""Of one file's servers."""
FRESH = 3600
"""Seconds after our change in which its reversal is taken for the host's doing."""
FRESH_IF_RUNNING = 30 * 86400
"""An app that was running holds its older copy for as long as it stays open."""


@dataclass(frozen=True)
class Loss:
    place: Place
    wanted: JsonObject = field(repr=False)
    """The entries to put back."""
    found: JsonObject = field(repr=False)
    """The older entries that have come back in place of our changes."""

    @property
    def names(self) -> list[str]:
        return list(self.wanted | self.found)

    @property
    def message(self) -> str:
        host, said = self.place.host.name, []
        if gone := [name for name in self.wanted if name not in self.found]:
            said.append(f"{_some(gone)} vanished from {host} ({self.place.shown}).")
        if self.found:
            said.append(f"{host} ({self.place.shown}) has dropped your change to {_some(list(self.found))}.")
        return " ".join(said)

    @property
    def diff(self) -> str:
        """What restoring would change."""
        return diff(self.place.shown, self.found, self.wanted)


@dataclass
class _Snapshot:
    host: str
    path: str
    servers: JsonObject = field(default_factory=dict)
    endangered: bool = False
    """The host could not read the file, and may wipe it."""
    ours: dict[str, JsonObject] = field(default_factory=dict)
    """For each entry that we changed: `until` when that is fresh, and the digests that it had `before`."""
    lost: dict[str, str] = field(default_factory=dict)
    """For each entry that vanished or went back, the digest of what was there instead."""
    wanted: JsonObject = field(default_factory=dict)

    def news(self, config: Config) -> list[str]:
        """The entries that differ in a way that the user cannot plainly have meant."""
        now, path = _servers(config), config.place.path
        arrived = [raw for name, raw in now.items() if name not in self.servers]
        gone = [name for name, raw in self.servers.items() if name not in now and raw not in arrived]  # not renamed
        # By the file's own time, since MCP Desk may have been closed for days.
        when = status[0] / 1e9 if (status := stamp(path)) else time.time()
        dropped = [
            name
            for name, mark in self.ours.items()
            if when < mark["until"]
            and now.get(name) != self.servers.get(name)
            and (entry_digest(config, name) in mark["before"] if name in now else name in gone)
        ]
        # Taking the last table out of a TOML file leaves no trace of the map.
        mapless = path.suffix != ".toml" and config.place.host.servers_at[-1] not in config.source.text
        wiped = not now and (config.content is None or mapless or self.endangered)
        return list(dict.fromkeys(gone + dropped)) if len(gone) > 1 or dropped or wiped else []

    def take(self, config: Config) -> None:
        for name in self.news(config):
            if self.lost.pop(name, None) is None and name in self.servers:
                self.wanted[name] = self.servers[name]
            self.lost[name] = entry_digest(config, name)
        self.forget([name for name, digest in self.lost.items() if entry_digest(config, name) != digest])
        self.ours = {name: mark for name, mark in self.ours.items() if time.time() < mark["until"]}
        self.keep(config)

    def keep(self, config: Config) -> None:
        fits = len(exact_json.dumps(servers := _servers(config))) <= MAX_CHARACTERS
        self.servers, self.endangered = servers if fits else {}, bool(config.hazard) and config.place.host.wipes
        self.ours = self.ours if fits else {}

    def forget(self, names: Iterable[str]) -> None:
        for name in names:
            self.lost.pop(name, None)
            self.wanted.pop(name, None)


class Snapshots:
    """Call it under its `lock`, with files read under that lock: an older reading would look like a loss."""

    def __init__(self, folder: Path) -> None:
        self._document = Document(folder / "host-snapshots.json", version=1)
        self._doubts: dict[Place, float] = {}
        self._turn = RLock()
        self._holding = False

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Keeps out every other writer of hosts' files. A thread that holds it may take it again."""
        with self._turn, nullcontext() if self._holding else locked(self._document.path.with_name("hosts.lock")):
            outer, self._holding = self._holding, True
            try:
                yield
            finally:
                self._holding = outer

    @property
    def in_doubt(self) -> bool:
        """Whether a file has to be looked at again before it counts as having lost anything."""
        return bool(self._doubts)

    def check(self, configs: Sequence[Config], patience: float = 0) -> list[Loss]:
        """A loss counts once it has lasted `patience` seconds, since a file may be only half written."""
        losses, doubts, now = [], {}, time.monotonic()
        with self._edit() as snapshots:
            for config in configs:
                place = config.place
                if config.fault or place.project:  # a project's file changes with every checkout
                    continue
                snapshot, since = _of(place, snapshots), self._doubts.get(place, now)
                if now - since < patience and snapshot.news(config):
                    doubts[place] = since
                else:
                    snapshot.take(config)
                if snapshot.lost:
                    found = {name: config.raw[name] for name in snapshot.lost if name in config.raw}
                    losses.append(Loss(place, snapshot.wanted, found))
        self._doubts = doubts if patience else self._doubts
        return losses

    def note(self, edit: Edit, *, at_risk: bool) -> None:
        """Of a change that we have just written."""
        if edit.place.project or edit.before.fault or edit.after.fault:
            return
        with self._edit() as snapshots:
            snapshot = _of(edit.place, snapshots)
            snapshot.take(edit.before)
            for name in edit.names:
                before = [*snapshot.ours.get(name, {}).get("before", [])[-4:], entry_digest(edit.before, name)]
                until = time.time() + (FRESH_IF_RUNNING if at_risk else FRESH)
                snapshot.ours[name] = {"until": until, "before": before}
            snapshot.forget(edit.names)
            snapshot.keep(edit.after)

    def dismiss(self, loss: Loss) -> None:
        with self._edit() as snapshots:
            snapshot = _of(loss.place, snapshots)
            snapshot.forget(loss.names)
            snapshot.ours = {name: mark for name, mark in snapshot.ours.items() if name not in loss.names}

    @contextmanager
    def _edit(self) -> Iterator[list[_Snapshot]]:
        """Saves only if something has changed, which is seldom."""
        stored = self._document.read().get("files", [])
        before = exact_json.dumps(stored)
        try:
            snapshots = [_Snapshot(**each) for each in stored]
            yield snapshots
        except (TypeError, KeyError, AttributeError) as error:
            raise self._document.damaged("a snapshot in it is not as MCP Desk saves them") from error
        held = [asdict(each) for each in snapshots if each.servers or each.lost or each.ours]
        if exact_json.dumps(files := held[-MAX_FILES:]) != before:
            with self._document.edit() as content:
                content["files"] = files


def _of(place: Place, snapshots: list[_Snapshot]) -> _Snapshot:
    path, known = str(place.path), [each for each in snapshots if each.host == place.host.id]
    # When a file is deleted, its host may turn to another, which then lacks the servers.
    fitting = [each for each in known if each.path == path] or [each for each in known if not stamp(Path(each.path))]
    if not fitting:
        snapshots.append(_Snapshot(place.host.id, path))
    snapshot = (fitting or snapshots)[-1]
    snapshot.path = path
    return snapshot


def _servers(config: Config) -> JsonObject:
    return {name: raw for name, raw in config.raw.items() if config.place.host.dialect.is_server(raw)}


def _some(names: list[str]) -> str:
    quoted = [f"“{one_line(name, 40)}”" for name in names[:5]]
    return listing([*quoted[:4], count(len(names) - 4, "other server")] if len(names) > 5 else quoted)
