"""The ids of the entries that match a filter, found a stretch at a time and kept up to date."""

import json
import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

from mcp_desk.traffic.database import UNPINNED, WAITING, Database, extent
from mcp_desk.traffic.filters import Filter, all_of, of_server

# The first stretch fills a screen at once. Later ones are short enough for a new filter not to wait behind them.
_FIRST_STRETCH = 2_000
_STRETCH = 50_000
_DENSE = 0.25
"""With this share of matches, listing them takes far longer than counting them, so the count comes first."""


class Step(NamedTuple):
    """How the matching ids have changed. Every list is in order."""

    afresh: bool = False
    """All earlier ids are void."""
    floor: int = 0
    """Lower ids have been dropped."""
    older: Sequence[int] = ()
    newer: Sequence[int] = ()
    changed: Sequence[int] = ()
    """Entries that have changed, as by a reply, and now match. They may have matched before."""
    left: Sequence[int] = ()
    """Entries that have changed and do not match."""
    more: bool = False
    """Another step is due at once."""
    spared: Sequence[int] = ()
    """Pinned entries below the floor, which are still there."""
    unlisted: int = 0
    """How many older matches have been counted, whose ids are still to come."""


class Timeline:
    def __init__(self, database: Database, chosen: Filter, *, newest_first: bool) -> None:
        self.waiting: set[int] = set()
        """The requests that wait for a reply, matching or not."""
        self._pins: set[int] = set()
        self._database = database
        self._chosen = chosen
        self._newest_first = newest_first
        self._edition: tuple[int | None, int] | None = None
        self._seen: tuple[sqlite3.Connection, int, int | None] | None = None
        self._floor = self._low = self._high = 0
        """Ids from `_low` to `_high` have been looked at."""
        self._unlisted: int | None = None
        """None until the matches below `_low` have been counted."""
        self._count_next = False

    def step(self, ceiling: int | None = None) -> Step | None:
        """None if nothing has changed, which takes no time to find out. Raises `FileError`.

        Entries after `ceiling` are left for a later step.
        """
        if not self._database.exists():
            known, self._edition, self.waiting = self._edition == (None, 0), (None, 0), set()
            return None if known else Step(afresh=True)
        with self._database.transaction() as connection:
            version = connection, connection.execute("PRAGMA data_version").fetchone()[0], ceiling
            if version == self._seen:
                return None
            step = self._advance(connection, ceiling)
        self._seen = None if step.more else version
        return step

    def _advance(self, connection: sqlite3.Connection, ceiling: int | None) -> Step:
        number, floor, top = extent(connection)
        top = top if ceiling is None else min(top, ceiling)
        pins = set(_ids(connection, Filter("id IN pins")))
        spared = sorted(pin for pin in pins if pin < floor)
        edition = self._database.inode, number
        # A reader that goes forward has shown what it has shown, unless this is another file altogether.
        afresh = edition != self._edition and (self._newest_first or top < self._high or not self._high)
        if afresh:
            self._high = top if self._newest_first else 0
            self._low, self._floor, self.waiting = self._high + 1, floor, set()
            self._unlisted, self._count_next = None, False
        chosen = all_of(*not_cleared(connection), self._chosen)

        def matching(where: str, *values: object) -> list[int]:
            return _ids(connection, all_of(Filter(where, values), chosen))

        waiting = set(_ids(connection, Filter(WAITING)))
        suspects = self.waiting - waiting
        if self._newest_first and not afresh:
            suspects |= pins ^ self._pins
        self._pins = pins
        if floor != self._floor:  # dropping leaves a note in the place of the last entry that it took
            suspects.update(_ids(connection, Filter("run = 0")))
        suspects = {each for each in suspects if self._low <= each <= self._high}
        changed = matching("id IN (SELECT value FROM json_each(?))", json.dumps(list(suspects))) if suspects else []
        high = min(top, max(self._high + 1, floor) + _STRETCH)
        newer = matching("id BETWEEN ? AND ?", self._high + 1, high)
        older = self._go_back(connection, chosen, floor, _FIRST_STRETCH if afresh else _STRETCH)
        self._edition, self._floor, self._high, self.waiting = edition, floor, high, waiting
        left, more = sorted(suspects.difference(changed)), high < top or self._low > 0
        return Step(afresh, floor, older, newer, changed, left, more, spared, self._unlisted or 0)

    def _go_back(self, connection: sqlite3.Connection, chosen: Filter, floor: int, stretch: int) -> list[int]:
        """List the matches of the next older stretch, or else count those of all."""
        if self._count_next:
            below = all_of(Filter("id < ?", (self._low,)), chosen)
            (count,) = connection.execute(f"SELECT count(*) FROM entries WHERE {below.sql}", below.values).fetchone()
            self._unlisted, self._count_next = count, False
            return []
        low = self._low - stretch if self._low - stretch > floor else 0  # only pins lie below the floor
        older = _ids(connection, all_of(Filter("id BETWEEN ? AND ?", (low, self._low - 1)), chosen))
        self._low = low
        if self._unlisted is None:
            self._count_next = low > 0 and len(older) > stretch * _DENSE and not chosen.reads_bodies
        else:  # entries may have changed since the count, so the lists have the last word
            self._unlisted = max(0, self._unlisted - len(older)) if low else 0
        return older


def _ids(connection: sqlite3.Connection, chosen: Filter) -> list[int]:
    """As one row of text, since each row that SQLite returns costs a turn among the threads."""
    (ids,) = connection.execute(f"SELECT group_concat(id) FROM entries WHERE {chosen.sql}", chosen.values).fetchone()
    return sorted(json.loads(f"[{ids or ''}]"))


def not_cleared(connection: sqlite3.Connection) -> list[Filter]:
    cleared = [
        all_of(Filter(f"id <= ? AND {UNPINNED}", (through,)), of_server(server))
        for server, through in connection.execute("SELECT server, max(through) FROM clearings GROUP BY server")
    ]
    return [Filter(f"NOT ({each.sql})", each.values) for each in cleared]
