import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcp_desk.base.errors import FileError
from mcp_desk.hosts.changes.mending import Collision
from mcp_desk.hosts.changes.typed_text import for_typing, with_line_ends

TEXT = '{\n  "theme": "dark",\n  "size": 1,\n  "mcpServers": {\n    "a": {"command": "x"}\n  }\n}\n'


def rewrite(file, typed):
    return file.hosts.mend.rewrite(file.hosts.files.read(file.place), typed)


@pytest.mark.parametrize("text", ["\ufeff" + TEXT, TEXT.replace("{\n", "{ // mine\n"), TEXT.replace('"x"}', '"x"},')])
def test_a_file_that_claude_would_wipe_is_repaired_in_one_step(claude, text):
    before = claude.write(text)
    assert "may empty it" in claude.hosts.faults()[0].message
    plan = claude.hosts.mend.repair(claude.place)
    assert not plan.asks and claude.hosts.apply(plan).change
    assert claude.path.read_bytes() == TEXT.encode() and not claude.hosts.faults()
    claude.hosts.apply(claude.hosts.plan.undo())
    assert claude.path.read_bytes() == before


@given(st.text("a\r\n\u00a0"))
def test_an_untouched_text_keeps_its_bytes(text):
    assert with_line_ends(for_typing(text), text) == text


def test_only_the_typed_bytes_change(cursor):
    before = cursor.write("\ufeff" + TEXT.replace("\n", "\r\n", 4).replace("dark", "dark\u00a0blue"))
    cursor.hosts.apply(rewrite(cursor, for_typing(before.decode("utf-8-sig")).replace("1", "2")))
    assert cursor.path.read_bytes() == before.replace(b"1", b"2")


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        (TEXT.replace("1,", "1"), "error at line 4, column 3"),
        ("// note\n" + TEXT, "line 1, column 1: a comment"),
        (TEXT.replace('"size"', '"theme"'), "is there twice"),
        (TEXT.replace('"command": "x"', '"url": "http://127.0.0.1:9001/mcp"'), "cannot use “a”"),
        ("", "an empty file"),
    ],
)
def test_what_the_host_would_choke_on_is_refused(claude, typed, cause):
    claude.write(TEXT)
    with pytest.raises(FileError, match=cause):
        rewrite(claude, typed)


def test_an_outside_edit_is_merged_or_stops_the_save(cursor):
    cursor.write(TEXT)
    plan = rewrite(cursor, TEXT.replace('"x"', '"mine"'))
    theirs = cursor.write(TEXT.replace('"x"', '"theirs"'))
    with pytest.raises(Collision):
        cursor.hosts.apply(plan)
    assert cursor.path.read_bytes() == theirs
    cursor.write(TEXT.replace("dark", "light"))
    assert "its edit was kept" in cursor.hosts.apply(plan).message
    assert cursor.path.read_text() == TEXT.replace("dark", "light").replace('"x"', '"mine"')


def test_undoing_the_mend_of_a_broken_file_never_takes_later_work_with_it(cursor):
    cursor.write(TEXT[:-3])
    cursor.hosts.apply(rewrite(cursor, TEXT))
    cursor.write(TEXT.replace("dark", "light"))
    with pytest.raises(FileError, match=r"edited since.* The earlier text is in"):
        cursor.hosts.apply(cursor.hosts.plan.undo())
    assert json.loads(cursor.path.read_text())["mcpServers"] == {"a": {"command": "x"}}


def test_an_error_has_its_position(cursor, claude):
    cursor.write('{\n  "a at line 9, column 9": 1,\n  "a at line 9, column 9": 2}')
    claude.write("{\n\n // note\n}")
    assert (cursor.config.fault.position, cursor.config.position, claude.config.position) == ((3, 3), (3, 3), (3, 2))
