"""Deleting traffic: what is too old, what does not fit, and what the user has cleared."""

import math
import sqlite3
import time
from typing import NamedTuple

from mcp_desk.base.preferences import Preferences, Values, amount
from mcp_desk.base.wording import count, moment, size
from mcp_desk.traffic.batch import add_note
from mcp_desk.traffic.database import UNPINNED, last_id

UNDO_SECONDS = 15
"""How long cleared traffic is only hidden."""

_OF_SERVER = "(:server IS NULL OR run = 0 OR run IN (SELECT id FROM runs WHERE server = :server))"

# One step holds the write lock, so it is kept short.
_STEP_ROWS = 10_000
_STEP_BYTES = 2**25
_STEP_PAGES = 2_000
_ROOM = "size + reply_size + 100"


class Retention(NamedTuple):
    days: float = Values().traffic_days
    octets: float = Values().traffic_size

    @classmethod
    def chosen(cls, preferences: Preferences) -> Retention:
        """While the user's limits cannot be read there are none: the defaults may be lower."""
        values, fault = preferences.reading()
        return cls(math.inf, math.inf) if fault else cls(values.traffic_days, values.traffic_size)

    def oldest(self) -> float:
        return time.time() - self.days * 86_400


class Loss(NamedTuple):
    entries: int = 0
    octets: int = 0
    until: float = 0
    """The time of the newest of them."""

    def describe(self) -> str:
        until = moment(self.until)
        entries = count(self.entries, "traffic entry", "traffic entries")
        return f"This deletes about {entries} ({size(self.octets)}), up to {until}, for good. Pinned entries stay."


def loss_under(connection: sqlite3.Connection, limits: Retention) -> Loss:
    wanted = _excess(connection, limits)
    entries, octets, until = connection.execute(
        "SELECT count(*), total(room), coalesce(max(time), 0) FROM ("
        f"SELECT id, time, {_ROOM} AS room, {f'sum({_ROOM}) OVER (ORDER BY id)' if wanted else _ROOM} AS so_far "
        f"FROM entries WHERE run AND {UNPINNED}) "
        "WHERE time < ? OR (so_far - room < ? AND id < (SELECT max(id) FROM entries))",
        (limits.oldest(), wanted),
    ).fetchone()
    return Loss(entries, int(octets), until)


def is_due(connection: sqlite3.Connection, limits: Retention) -> bool:
    """Whether time alone has made something due for deletion."""
    return bool(_clearing_due(connection)) or _too_old(connection, limits)


def tidy(connection: sqlite3.Connection, limits: Retention) -> bool:
    """Take one step of deleting, if any is due, and say whether one was."""
    dropped = _purge(connection) or _drop_old(connection, limits) or _drop_excess(connection, limits)
    # Free pages are used again, so they are given back only when a limit was lowered far below the file's size.
    return dropped or (_bytes_of(connection, "page_count") > limits.octets * 1.25 and _give_back(connection))


def clear(connection: sqlite3.Connection, clearing: int, server: str | None) -> None:
    """Hide what is stored now, of one server or of all. `tidy` deletes it when the time to undo is over."""
    connection.execute(
        "INSERT INTO clearings VALUES (?, ?, ?, ?)", (clearing, server, last_id(connection), time.time())
    )
    new_edition(connection)


def undo_clear(connection: sqlite3.Connection, clearing: int) -> None:
    connection.execute("DELETE FROM clearings WHERE id = ?", (clearing,))
    new_edition(connection)


def confirm_clear(connection: sqlite3.Connection, clearing: int) -> None:
    connection.execute("UPDATE clearings SET time = 0 WHERE id = ?", (clearing,))


def new_edition(connection: sqlite3.Connection) -> None:
    """Tell every open view that its ids no longer hold."""
    connection.execute("UPDATE state SET edition = edition + 1")


def _clearing_due(connection: sqlite3.Connection) -> list[tuple[int, str | None, int]]:
    """One that was confirmed, or whose window was killed before it could be."""
    limit = time.time() - 4 * UNDO_SECONDS
    return connection.execute("SELECT id, server, through FROM clearings WHERE time < ? LIMIT 1", (limit,)).fetchall()


def _too_old(connection: sqlite3.Connection, limits: Retention) -> bool:
    oldest = connection.execute(f"SELECT time FROM entries WHERE run AND {UNPINNED} ORDER BY id LIMIT 1").fetchall()
    return bool(oldest) and oldest[0][0] < limits.oldest()


def _purge(connection: sqlite3.Connection) -> bool:
    for clearing, server, through in _clearing_due(connection):
        chosen = f"id <= :through AND {_OF_SERVER}"
        if cut := _cut(connection, chosen, {"server": server, "through": through}, _STEP_BYTES):
            _delete(connection, chosen, {"server": server, "through": cut})
        elif not _give_back(connection):
            connection.execute("DELETE FROM clearings WHERE id = ?", (clearing,))
            connection.execute("UPDATE state SET dropped = 0")
        return True
    return False


def _give_back(connection: sqlite3.Connection) -> bool:
    """Return free space to the system, and say whether there was any."""
    (free,) = connection.execute("PRAGMA freelist_count").fetchone()
    for _ in range(min(free, _STEP_PAGES)):  # sqlite3 ends this pragma after one page, so it is run for each
        connection.execute("PRAGMA incremental_vacuum(1)")
    return bool(free)


def _drop_old(connection: sqlite3.Connection, limits: Retention) -> bool:
    if not _too_old(connection, limits):
        return False
    limit = limits.oldest()
    (cut,) = connection.execute(
        "SELECT coalesce(min(id) FILTER (WHERE run != 0 AND time >= ?) - 1, max(id)) "
        f"FROM (SELECT id, run, time FROM entries WHERE {UNPINNED} ORDER BY id LIMIT {_STEP_ROWS})",
        (limit,),
    ).fetchone()
    cut = _cut(connection, "id <= :through AND run != 0", {"through": cut}, _STEP_BYTES)
    _drop(connection, cut, f"traffic is kept for {count(int(limits.days), 'day')}")
    connection.execute(
        "DELETE FROM runs WHERE started < ? AND NOT EXISTS (SELECT 1 FROM entries WHERE run = runs.id)", (limit,)
    )
    return True


def _drop_excess(connection: sqlite3.Connection, limits: Retention) -> bool:
    wanted = _excess(connection, limits)
    # The newest entry stays, whatever its size.
    if cut := wanted and _cut(connection, "run != 0 AND id < (SELECT max(id) FROM entries)", {}, wanted):
        _drop(connection, cut, f"the log is kept under {amount(limits.octets)}")
    return bool(cut)


def _excess(connection: sqlite3.Connection, limits: Retention) -> int:
    """The bytes to delete. Going a little under the limit spares the next writes a step each."""
    excess = _bytes_of(connection, "page_count") - _bytes_of(connection, "freelist_count") - limits.octets
    return int(excess + limits.octets / 100) if excess > 0 else 0


def _bytes_of(connection: sqlite3.Connection, pages: str) -> int:
    number, each = (connection.execute(f"PRAGMA {name}").fetchone()[0] for name in (pages, "page_size"))
    return int(number * each)


def _cut(connection: sqlite3.Connection, chosen: str, values: dict[str, object], octets: int) -> int:
    """The id up to which the chosen entries, oldest first, take this much room or fill one step. Zero if none."""
    (cut,) = connection.execute(
        f"SELECT coalesce(min(id) FILTER (WHERE so_far >= {octets}), max(id), 0) FROM ("
        f"SELECT id, sum({_ROOM}) OVER (ORDER BY id) AS so_far "
        "FROM (SELECT id, size, reply_size FROM entries "
        f"WHERE {chosen} AND {UNPINNED} ORDER BY id LIMIT {_STEP_ROWS}))",
        values,
    ).fetchone()
    return int(cut)


def _delete(connection: sqlite3.Connection, chosen: str, values: dict[str, object]) -> int:
    chosen = f"{chosen} AND {UNPINNED}"
    for column in ("id", "reply"):
        connection.execute(f"DELETE FROM bodies WHERE id IN (SELECT {column} FROM entries WHERE {chosen})", values)
    return connection.execute(f"DELETE FROM entries WHERE {chosen}", values).rowcount


def _drop(connection: sqlite3.Connection, cut: int, why: str) -> None:
    """Delete up to `cut`, and leave in its place one entry, of no run, that says how much has gone."""
    (when,) = connection.execute("SELECT time FROM entries WHERE id = ?", (cut,)).fetchone()
    _delete(connection, "run = 0", {})
    connection.execute("UPDATE state SET dropped = dropped + ?", (_delete(connection, "id <= :cut", {"cut": cut}),))
    (dropped,) = connection.execute("SELECT dropped FROM state").fetchone()
    add_note(connection, cut, 0, when, f"Dropped {count(dropped, 'older entry', 'older entries')}: {why}.")
