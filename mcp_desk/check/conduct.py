"""What a server's traffic shows of how it keeps to the protocol.

Messages are those of its latest run, and a tool's results those of the latest run that called it. So a mended server
comes clean once it has been restarted and the tool called again.
"""

import re
import sqlite3
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from functools import cache
from typing import NamedTuple

from mcp_desk.base import exact_json
from mcp_desk.base.errors import FileError
from mcp_desk.base.exact_json import Json, JsonObject
from mcp_desk.base.json_values import object_at, text_at
from mcp_desk.base.wording import encodable, moment, one_line
from mcp_desk.check.rules import Tally
from mcp_desk.forms.turns import in_turns
from mcp_desk.forms.validate import problems
from mcp_desk.servers.server import Server
from mcp_desk.traffic.database import Database
from mcp_desk.traffic.envelope import PARSED_WHOLE
from mcp_desk.traffic.reader import Reader
from mcp_desk.traffic.redact import MASK
from mcp_desk.traffic.store import TrafficStore

_MOST_LINES = 200
_SECONDS_FOR_RESULTS, _SECONDS_FOR_ONE = 0.5, 0.1
_FAILURE = re.compile(
    r"\W{0,4}(?:\w*(?:error|exception)\s*:|error (?:\w+ing|while|in|occurred)\b|an error occurred|failed to "
    r'|traceback \(most recent)|\{\s*(?:"error"\s*:\s*["{][^"}]|"(?:success|ok)"\s*:\s*false)'
    r'|\{\s*"error"\s*:\s*\{\s*"',
    re.IGNORECASE,
)
_RECEIVED = "direction = 'received' AND kind != 'stderr'"


class _Result(NamedTuple):
    tool: str
    body: int
    time: float
    lists: tuple[int, ...] | None
    """The bodies of its run's lists of tools, the latest first. None if that is the server's latest run."""


def check_conduct(tally: Tally, server: Server, tools: Mapping[str, JsonObject], traffic: TrafficStore) -> None:
    # The traffic pane says what is wrong with the store, and the definitions can be checked without it.
    with suppress(FileError), closing(Database(traffic.path)) as database:
        _await_recorder(traffic)
        if not database.exists():
            return
        with database.transaction() as connection:
            lines, results = _suspects(connection, server)
        reader = Reader(database)
        for rule, body in lines:
            tally.note(rule, "", one_line((reader.body(body, 800) or b"").decode(errors="backslashreplace"), 160))
        give_up = time.thread_time() + _SECONDS_FOR_RESULTS

        @cache
        def listed_in(body: int) -> dict[str, Json]:
            listed = object_at(exact_json.loads(reader.body(body) or b""), "result").get("tools")
            return {text_at(tool, "name"): tool for tool in listed} if isinstance(listed, list) else {}

        for name, body, when, lists in in_turns(results):
            with suppress(ValueError):
                # An earlier result says nothing about a tool that has been changed or removed since.
                then = next((listed[name] for each in lists or () if name in (listed := listed_in(each))), None)
                if lists is None or (then and then == tools.get(name)):
                    result = object_at(exact_json.loads(text := reader.body(body) or b""), "result")
                    ago = "" if lists is None else f" (called {moment(when)})"
                    for rule, seen in _faults(tools.get(name, {}), result, masked=MASK.encode() in text):
                        tally.note(rule, name, seen + ago)
            if time.thread_time() > give_up:
                break


def _await_recorder(traffic: TrafficStore) -> None:
    """A job runs before its own transaction ends, so it takes a second one to know that the first is on disk."""
    for _ in range(2):
        reached = threading.Event()
        traffic.recorder.do(lambda _, reached=reached: reached.set())  # type: ignore[misc]
        if not reached.wait(1):
            return


def _suspects(connection: sqlite3.Connection, server: Server) -> tuple[list[tuple[str, int]], list[_Result]]:
    """The ids of the bodies that break a rule, each with the rule, and the latest results."""
    name = encodable(server.name)
    run, cleared = connection.execute(
        "SELECT (SELECT id FROM runs WHERE server = :name ORDER BY started DESC LIMIT 1),"
        " (SELECT coalesce(max(through), 0) FROM clearings WHERE server = :name OR server IS NULL)",
        {"name": name},
    ).fetchone()

    def latest(columns: str, condition: str) -> list[Json]:
        query = f"SELECT {columns} FROM entries WHERE run = ? AND id > ? AND ({condition}) ORDER BY id DESC LIMIT ?"
        return connection.execute(query, (run, cleared, _MOST_LINES)).fetchall()

    # How a server of the handshake era turns down the probe is its own affair.
    lines = latest(
        "'bad-message', reply", "direction = 'sent' AND status = 'malformed' AND reply AND method != 'server/discover'"
    )
    if not server.remote:  # over HTTP, the body of any error page is recorded too
        lines += latest("'stray-stdout', id", f"{_RECEIVED} AND kind = 'stdout' AND status = ''")
        lines += latest(
            "'bad-message', id", f"{_RECEIVED} AND (status = 'malformed' OR mark IN ('malformed', 'invalid UTF-8'))"
        )
    if not latest("id", "direction = 'sent' AND (mark != '' OR status IN ('malformed', 'unmatched') AND NOT reply)"):
        unmatched = f"{_RECEIVED} AND status = 'unmatched'" + " AND mark = 'repeated id'" * server.remote
        lines += latest("'reply-to-nothing', id", unmatched)
    return lines, list(_results(connection, name, run, cleared))


def _results(connection: sqlite3.Connection, server: str, latest: int, cleared: int) -> Iterator[_Result]:
    @cache
    def lists_of(run: int) -> tuple[int, ...]:
        query = (
            "SELECT reply FROM entries WHERE run = ? AND method = 'tools/list' AND status = 'ok' AND reply"
            " AND reply_size <= ? ORDER BY id DESC LIMIT ?"
        )
        return tuple(body for (body,) in connection.execute(query, (run, PARSED_WHOLE, _MOST_LINES)))

    answered = connection.execute(
        "SELECT tool, run, reply, time, status = 'ok' AND reply_size <= ? FROM entries"
        " WHERE run IN (SELECT id FROM runs WHERE server = ?) AND id > ? AND tool != '' AND reply"
        " ORDER BY id DESC LIMIT ?",
        (PARSED_WHOLE, server, cleared, _MOST_LINES),
    ).fetchall()
    last_run: dict[str, int] = {}
    for tool, run, body, when, readable in answered:
        if last_run.setdefault(tool, run) == run and readable:
            yield _Result(tool, body, when, None if run == latest else lists_of(run))


def _faults(tool: JsonObject, result: JsonObject, *, masked: bool) -> Iterator[tuple[str, str]]:
    if result.get("resultType", "complete") != "complete" or "task" in result:
        return
    content = result.get("content")
    text = text_at(content[0], "text") if isinstance(content, list) and content else ""
    if _FAILURE.match(text[:200]):
        yield "unflagged-failure", one_line(text, 120)
    if not isinstance(schema := tool.get("outputSchema"), dict):
        return
    if "structuredContent" not in result:
        yield "output-mismatch", "the result has no structuredContent"
    elif not masked and (wrong := problems(schema, result["structuredContent"], seconds=_SECONDS_FOR_ONE)):
        yield "output-mismatch", one_line(str(wrong[0]))
