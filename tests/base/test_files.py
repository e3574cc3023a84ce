import stat

import pytest

from mcp_desk.base.errors import FileError
from mcp_desk.base.files import private_folder, stamp, write_whole
from tests.support import posix_only


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_a_file_is_replaced_and_no_draft_is_left(home):
    path = home / "new" / "ü.json"
    assert stamp(path) is None
    write_whole(path, b"one\r\n")
    first = stamp(path)
    write_whole(path, b"two\r\n")
    assert (path.read_bytes(), list(path.parent.iterdir())) == (b"two\r\n", [path])
    assert stamp(path) not in (None, first)


@posix_only
def test_a_file_with_the_longest_name_can_be_written(home):
    write_whole(home / ("n" * 255), b"x")
    assert (home / ("n" * 255)).read_bytes() == b"x"


@posix_only
def test_new_things_are_private_and_old_ones_keep_mode_and_links(home):
    target, link = private_folder(home / "dots") / "a.json", home / "link.json"
    link.symlink_to("dots/a.json")
    write_whole(link, b"one")
    assert (mode(target.parent), mode(target)) == (0o700, 0o600)
    target.chmod(0o664)
    write_whole(link, b"two")
    assert (link.is_symlink(), target.read_bytes(), mode(target)) == (True, b"two", 0o664)


@posix_only
def test_a_loop_of_links_is_refused(home):
    (home / "a").symlink_to("a")
    with pytest.raises(FileError):
        write_whole(home / "a", b"x")
    assert (home / "a").is_symlink()


def test_a_read_only_file_is_refused(home):
    path = home / "a.json"
    path.write_bytes(b"old")
    path.chmod(0o444)
    with pytest.raises(FileError, match="read-only"):
        write_whole(path, b"new")
    assert path.read_bytes() == b"old"


def test_a_failed_last_check_leaves_everything_as_it_was(home):
    path = home / "a.json"
    path.write_bytes(b"old")
    with pytest.raises(ZeroDivisionError):
        write_whole(path, b"new", last_check=lambda: 1 / 0)
    assert (path.read_bytes(), list(home.iterdir())) == (b"old", [path])


def test_a_file_in_the_place_of_a_folder_is_named(home):
    (home / "a").touch()
    with pytest.raises(FileError, match="Could not write"):
        write_whole(home / "a" / "b.json", b"x")
