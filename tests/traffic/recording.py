"""Writing and reading a store in tests."""

import json
import sqlite3
import time
from contextlib import closing

from mcp_desk.traffic import filters
from mcp_desk.traffic.database import Database
from mcp_desk.traffic.reader import Reader
from mcp_desk.traffic.redact import Redactor
from mcp_desk.traffic.timeline import Timeline


def message(**members):
    return json.dumps({"jsonrpc": "2.0", **members}, separators=(",", ":")).encode()


def call(id_, tool="echo", **arguments):
    return message(id=id_, method="tools/call", params={"name": tool, "arguments": arguments})


def reply(id_, **result):
    return message(id=id_, result=result)


def note(data):
    return message(method="notifications/message", params={"level": "info", "data": data})


def start(store, server="files", host="MCP Desk", secrets=()):
    return store.open_run(server, host, Redactor(secrets))


def stored(store, query=""):
    """Flushes the store, and returns the entries that match."""
    store.close()
    with closing(Database(store.path)) as database:
        timeline, ids = Timeline(database, filters.parse(query), newest_first=False), []
        while step := timeline.step():
            ids += step.newer
        return Reader(database).entries(ids) if ids else []


def age(store, days):
    store.close()
    with closing(sqlite3.connect(store.path)) as connection, connection:
        connection.execute("UPDATE entries SET time = time - ?", (days * 86_400,))


def body(store, body_id):
    with closing(Database(store.path)) as database:
        return Reader(database).body(body_id)


def wait_for(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)
