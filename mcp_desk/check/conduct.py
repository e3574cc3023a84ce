"""What a server's latest run shows of how it keeps to the protocol. A mended server comes clean once restarted."""

import re
import sqlite3
import threading
import time
from collections.abc import Mapping
from contextlib import closing, suppress

from mcp_desk.base import exact_json
from mcp_desk.base.errors import FileError
from mcp_desk.base.exact_json import Json, JsonObject
from mcp_desk.base.wording import encodable, one_line
from mcp_desk.check.rules import Tally
from mcp_desk.check.tools import in_turns, object_at, text_at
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
        for tool, body in in_turns(results):
            with suppress(ValueError):
                result = object_at(exact_json.loads(text := reader.body(body) or b""), "result")
                _check_result(tally, tool, tools.get(tool, {}), result, masked=MASK.encode() in text)
            if time.thread_time() > give_up:
                break


def _await_recorder(traffic: TrafficStore) -> None:
    """A job runs before its own transaction ends, so it takes a second one to know that the first is on disk."""
    for _ in range(2):
        reached = threading.Event()
        traffic.recorder.do(lambda _, reached=reached: reached.set())  # type: ignore[misc]
        if not reached.wait(1):
            return


def _suspects(connection: sqlite3.Connection, server: Server) -> tuple[list[tuple[str, int]], list[tuple[str, int]]]:
    """The ids of bodies: those that break a rule, with the rule, and the latest results, with their tool."""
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
    return lines, latest("tool, reply", f"tool != '' AND status = 'ok' AND reply AND reply_size <= {PARSED_WHOLE}")


def _check_result(tally: Tally, name: str, tool: JsonObject, result: JsonObject, *, masked: bool) -> None:
    if result.get("resultType", "complete") != "complete" or "task" in result:
        return
    content = result.get("content")
    text = text_at(content[0], "text") if isinstance(content, list) and content else ""
    if _FAILURE.match(text[:200]):
        tally.note("unflagged-failure", name, one_line(text, 120))
    if not isinstance(schema := tool.get("outputSchema"), dict):
        return
    if "structuredContent" not in result:
        tally.note("output-mismatch", name, "the result has no structuredContent")
    elif not masked and (wrong := problems(schema, result["structuredContent"], seconds=_SECONDS_FOR_ONE)):
        tally.note("output-mismatch", name, one_line(str(wrong[0])))
