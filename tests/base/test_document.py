import threading

import pytest

from mcp_desk.base.document import Document
from mcp_desk.base.errors import FileError


@pytest.fixture
def document(home):
    return Document(home / "a.json", version=1)


def test_an_edit_keeps_unknown_keys_and_every_digit(document):
    document.path.write_bytes(b'\xef\xbb\xbf{"version": 1, "n": [9223372036854775001, 0.10000000000000000001]}\r\n')
    with document.edit() as content:
        content["more"] = "ü"
    saved = "".join(document.path.read_text("utf-8").split())
    assert saved == '{"version":1,"n":[9223372036854775001,0.10000000000000000001],"more":"ü"}'


@pytest.mark.parametrize(
    ("raw", "cause"),
    [
        (b'{"version": 2}', "newer"),
        (b'{"version": 1,\n "a": }', "line 2 column 7"),
        (b"[]", "version"),
        (b'{"version": "1"}', "version"),
        (b'{"version": 1, "a": "\xff"}', "damaged"),
        (b"[" * 100_000, "too deeply"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_newer_or_damaged_file_is_left_untouched(document, raw, cause):
    document.path.write_bytes(raw)
    with pytest.raises(FileError, match=cause), document.edit():
        pass
    assert document.path.read_bytes() == raw


def test_an_edit_that_fails_saves_nothing(document):
    with pytest.raises(KeyError), document.edit() as content:
        content["a"] = content["missing"]
    assert (document.path.exists(), document.read()) == (False, {"version": 1})


def test_an_edit_outlasts_a_reader_that_has_the_file_open(document):
    document.path.write_text('{"version": 1}')
    reader = document.path.open("rb")  # on Windows this blocks a replacement
    closer = threading.Timer(0.1, reader.close)
    with document.edit() as content:
        content["a"] = 1
        closer.start()
    closer.join()
    assert document.read()["a"] == 1
