import json
import stat
from contextlib import closing
from pathlib import Path
from tempfile import mkdtemp

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mcp_desk.base.errors import FileError
from mcp_desk.traffic import export, filters, json_stream, opened
from mcp_desk.traffic.database import Database
from mcp_desk.traffic.opened import OpenedFile
from mcp_desk.traffic.reader import Reader
from mcp_desk.traffic.store import TrafficStore
from tests.support import posix_only
from tests.traffic.recording import body, call, message, note, reply, start, stored

FORMS = pytest.mark.parametrize("form", [export.json_lines, export.har])

ids = st.integers(1, 3)
lines = st.one_of(
    st.builds(lambda id_, text: call(id_, text, big=2**70), ids, st.text(max_size=5)),
    st.builds(lambda id_, bad, text: reply(id_, isError=bad, message=text), ids, st.booleans(), st.text(max_size=5)),
    st.builds(
        lambda id_, text, indent: json.dumps(
            json.loads(reply(id_, t=text)), indent=indent, ensure_ascii=False
        ).encode(),
        ids,
        st.text('a\x9b\u2028\u202eé\\"😀', max_size=5),
        st.sampled_from([None, 1]),
    ),
    st.builds(lambda id_: message(method="notifications/cancelled", params={"requestId": id_}), ids),
    st.builds(lambda id_: b' {"jsonrpc":"2.0","id":%d,"result":{"n":1.10,"n":"\xff"}}\r' % id_, ids),
    st.builds(lambda id_: b"[%s, %s]" % (call(id_), note("x")), ids),
    st.binary(max_size=10),
)
reports = st.lists(st.tuples(st.integers(0, 1), st.sampled_from(["sent", "received", "stderr"]), lines), max_size=15)


def exported(store, form, path, query=""):
    store.close()
    with closing(Database(store.path)) as database:
        reader = Reader(database)
        export.save(path, form(export.pages(database, filters.parse(query), reader.last_id()), reader))
    return path


def rows(store):
    return [
        (
            entry._replace(id=0, run=0, reply=0, time=0, latency=entry.latency is None),
            body(store, entry.reply),
            pytest.approx((entry.time, entry.latency or 0), abs=2e-6, rel=0),
        )
        for entry in stored(store)
    ]


def rows_in(path):
    with closing(OpenedFile(path)) as file:
        return [(*row, times.expected) for *row, times in rows(TrafficStore(file.path.parent))]


@pytest.fixture
def sample(desk):
    run = start(desk.traffic, host="Cursor")
    run.sent(call(1, text="é"))
    run.stderr([b"\xff"])
    run.received([reply(1, text="x" * 300), note("done")])
    return desk.traffic


@FORMS
@settings(max_examples=60)
@given(reports=reports)
def test_export_then_open_gives_the_same_rows(tmp_path, form, reports):
    store = TrafficStore(folder := Path(mkdtemp(dir=tmp_path)))
    runs = start(store, "My files", "Cursor"), start(store, "é/x")
    for run, source, line in reports:
        getattr(runs[run], source)(line if source == "sent" else [line])
    runs[0].close()
    assert rows_in(exported(store, form, folder / "out")) == rows(store)


@FORMS
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_was_laid_out_and_saved_on_windows_opens(sample, tmp_path, form, encoding, monkeypatch):
    monkeypatch.setattr(json_stream, "_CHUNK", 200)
    monkeypatch.setattr(opened, "_BATCH_LINES", 1)
    text = exported(sample, form, path := tmp_path / "out").read_text("utf-8")
    values = [json.loads(each) for each in ([text] if form is export.har else text.splitlines())]
    path.write_text("\n\n".join(json.dumps(each, indent=2) for each in values), encoding, newline="\r\n")
    assert [(entry.kind, entry.status, answer) for entry, answer, _ in rows_in(path)] == [
        (entry.kind, entry.status, answer) for entry, answer, _ in rows(sample)
    ]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (b'"stderr"', b"stderr", "line 2: it is not JSON"),
        (b'"stderr"', b'"odd"', 'line 2: "kind" should be'),
        (b'"stderr"', b'"\xff"', "line 2: it is not UTF-8"),
        (b'done"}}}\n', b"do", "line 4: it is not JSON"),
        (b'"host":"Cursor"', b'"host":1', 'line 1: "host" should be text'),
        (b'"time":"', b'"time":"x', 'line 1: "time" should be'),
        (b'"size":', b'"size":NaN,"s":', "line 1: NaN is not a JSON value"),
        (b'"version":1', b'"v":1', "line 1: this is not a message of an export"),
        (b'"version":1', b'"version":2', "newer MCP Desk"),
    ],
)
def test_a_bad_file_is_refused_with_its_line(sample, tmp_path, old, new, words):
    path = exported(sample, export.json_lines, tmp_path / "out")
    path.write_bytes(path.read_bytes().replace(old, new))
    with pytest.raises(FileError, match=words):
        OpenedFile(path)


def test_a_har_file_that_was_cut_between_entries_is_refused(sample, tmp_path):
    path = exported(sample, export.har, tmp_path / "out")
    path.write_bytes(path.read_bytes().removesuffix(b"]}}\n"))
    with pytest.raises(FileError, match="ends before"):
        OpenedFile(path)


@posix_only
def test_saving_is_owner_only_and_all_or_nothing(tmp_path):
    def stopped():
        yield "half"
        raise InterruptedError

    (path := Path(mkdtemp(dir=tmp_path), "out")).write_text("old")
    path.chmod(0o644)
    with pytest.raises(FileError):
        export.save(path, stopped())
    assert [each.read_text() for each in path.parent.iterdir()] == ["old"]
    export.save(path, ["new"])
    assert (path.read_text(), stat.S_IMODE(path.stat().st_mode)) == ("new", 0o600)
