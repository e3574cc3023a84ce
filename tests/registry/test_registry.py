import sqlite3
import threading
import time
from contextlib import closing
from email.utils import formatdate

import pytest

from mcp_desk.base.errors import FileError, ServerError
from mcp_desk.desk import Desk
from mcp_desk.registry import api, registry
from tests.fixture_servers.registry import listed, many


def page(*entries, cursor=""):
    return 200, {"servers": list(entries), "metadata": {"nextCursor": cursor}}


def reopened(dirs):
    known = Desk(dirs).registry
    known.load()
    return known


def test_the_list_is_read_page_by_page_and_kept(desk, remote, dirs):
    remote.entries = many(250)
    assert not reopened(dirs).entries and not remote.asked
    desk.registry.read_list()
    again = reopened(dirs)
    assert len(again.entries) == 250 and again.entries == desk.registry.entries and not again.stale
    assert len(remote.asked) == 3


def test_later_only_changes_are_fetched_deletions_among_them(desk, remote):
    remote.entries = [listed(f"com.example/{name}") for name in "abc"]
    desk.registry.read_list()
    remote.publish(listed("com.example/a", "2.0.0"))
    remote.publish(listed("com.example/b", status="deleted"))
    desk.registry.read_list()
    assert "updated_since" in remote.asked[-1][1]
    now = [(each.version, each.status) for each in desk.registry.entries.values()]
    assert now == [("2.0.0", "active"), ("1.0.0", "deleted"), ("1.0.0", "active")]


def test_after_a_month_what_has_silently_gone_is_dropped(desk, remote, dirs):
    remote.entries = many(3)
    desk.registry.read_list()
    del remote.entries[0]
    time.sleep(0.02)  # the clock of Windows moves in steps
    desk.registry.progress = desk.registry.progress._replace(whole=time.time() - 31 * 86400)
    desk.registry.read_list()
    assert len(desk.registry.entries) == len(reopened(dirs).entries) == 2


def test_a_reading_that_was_stopped_goes_on_from_there(desk, remote, dirs):
    remote.entries, stop = many(250), threading.Event()
    desk.registry.load()
    desk.registry.changed.listen(stop.set)
    desk.registry.read_list(stop)
    again = reopened(dirs)
    assert len(again.entries) == 100 and again.stale
    again.read_list()
    assert len(again.entries) == 250 and len(remote.asked) == 3


def test_empty_pages_old_versions_and_malformed_entries_do_not_end_the_list(desk, remote):
    old = listed("com.example/a", "0.1.0")
    old["_meta"]["io.modelcontextprotocol.registry/official"]["isLatest"] = False
    odd = listed("com.example/odd", title=["x"], description="a\x1b[2J\ud800", repository="x") | {"_meta": 3}
    bad = [None, {"server": {"name": "x"}}, listed("com.example/big", description="x" * 300_000)]
    nulls = (200, {"servers": None, "metadata": {"nextCursor": "2"}})
    remote.script = [page(cursor="1"), nulls, page(listed("com.example/a"), *bad, old, odd)]
    desk.registry.read_list()
    a, odd = desk.registry.entries.values()
    assert (a.version, odd.title, odd.description, odd.links) == ("1.0.0", "odd", r"a\x1b[2J\ud800", {})
    assert desk.registry.malformed == 3 and not desk.registry.fault


@pytest.mark.parametrize("cursors", [["a", "b", "a"], [str(number) for number in range(60)]])
def test_pages_without_an_end_are_given_up_and_what_came_is_kept(desk, remote, cursors):
    remote.script = [page(listed("com.example/a"), cursor=cursor) for cursor in cursors]
    with pytest.raises(ServerError, match="without an end"):
        desk.registry.read_list()
    assert list(desk.registry.entries) == ["com.example/a"] and desk.registry.stale


def test_a_short_refusal_is_waited_out(desk, remote):
    remote.entries, remote.script = many(1), [(429, {}, {"Retry-After": "1"}), (503, b"")]
    began = time.monotonic()
    desk.registry.read_list()
    assert len(desk.registry.entries) == 1 and time.monotonic() - began > 0.9


@pytest.mark.parametrize("as_date", [False, True])
def test_a_long_refusal_is_told_and_obeyed(desk, remote, as_date):
    remote.script = [(429, {}, {"Retry-After": formatdate(time.time() + 150, usegmt=True) if as_date else 150})]
    for ask in (desk.registry.read_list, lambda: desk.registry.search("maps")):
        with pytest.raises(ServerError, match="Try again in 2 min"):
            ask()
    assert len(remote.asked) == 1


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ([(502, b"")] * 3, "HTTP 502 Bad Gateway"),
        ([(429, b"", {"Retry-After": "soon"})] * 3, "limiting requests"),
        ([(200, b"<html>Sign in</html>", {"Content-Type": "text/html"})], "a web page"),
        ([(200, b'{"servers": [')], "not JSON"),
        ([(200, b"[" * 100_000)], "not JSON"),
        ([(200, {"hello": 1})], "no list of MCP servers"),
        ([(404, {})], "no list of MCP servers"),
        ([(200, b" " * 10_000_001)], "over 10 MB"),
        ([(200, b"{", {"Content-Length": 50})], "broke"),
        ([(302, b"", {"Location": "/elsewhere"})], "redirects to"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_bad_answer_is_named_and_the_list_stays(desk, remote, dirs, script, words):
    remote.entries = many(2)
    desk.registry.read_list()
    remote.script = list(script)
    with pytest.raises(ServerError, match=words):
        desk.registry.read_list()
    assert len(reopened(dirs).entries) == 2


def test_silence_ends_at_the_time_limit(desk, remote, monkeypatch):
    monkeypatch.setattr(api, "TIME_LIMIT", 0.1)
    remote.open.clear()
    with pytest.raises(ServerError, match="did not answer"):
        desk.registry.read_list()


def test_a_search_asks_for_one_word_once(desk, remote):
    remote.entries = many(30)
    for _ in range(2):
        desk.registry.search("MCP server Maps")
    desk.registry.search("a&limit=1#")
    assert [query["search"] for _, query in remote.asked] == ["maps", "a&limit=1#"]
    assert len(desk.registry.entries) == 3


def test_the_list_and_the_number_of_saved_lists_are_bounded(desk, remote, dirs, monkeypatch):
    monkeypatch.setattr(registry, "MOST_ENTRIES", 150)
    remote.entries = many(300)
    with pytest.raises(ServerError, match="Only 100"):
        desk.registry.read_list()
    for number in range(4):
        desk.preferences.change(registry=f"{remote.address}/{number}/v0.1/servers")
        remote.script = [page()]
        desk.registry.read_list()
        assert not desk.registry.entries and remote.asked[-1][0] == f"/{number}/v0.1/servers"
    assert len(list((dirs.data / "registry").iterdir())) == 3


@pytest.mark.parametrize("newer", [True, False])
def test_a_newer_or_damaged_file_is_left_alone_and_all_still_works(desk, remote, dirs, newer):
    remote.entries = many(2)
    desk.registry.read_list()
    [file] = (dirs.data / "registry").iterdir()
    with closing(sqlite3.connect(file)) as store:
        store.execute("PRAGMA user_version = 2")
    file.write_bytes(content := file.read_bytes() if newer else b"rubbish" * 500)
    again = reopened(dirs)
    again.read_list()
    assert len(again.entries) == 2 and file.read_bytes() == content
    assert ("newer MCP Desk" if newer else "safe to delete") in again.fault.message


def test_no_registry_is_asked_while_the_settings_are_damaged(desk, remote, monkeypatch):
    monkeypatch.setenv("MCP_DESK_REGISTRY", remote.address)
    desk.preferences.path.write_text("{")
    with pytest.raises(FileError, match="settings cannot be read"):
        desk.registry.search("private")
    assert not remote.asked


def test_with_no_setting_the_environment_names_the_registry(desk, cli, default_registry):
    assert desk.registry.address == default_registry.address
    assert cli("settings", "registry", "default").returncode == 0
    cli("discover", "quokka")
    assert any(query.get("search") == "quokka" for _, query in default_registry.asked)
