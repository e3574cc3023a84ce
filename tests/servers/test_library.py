import json
import subprocess
import sys

import pytest

from mcp_desk.base.errors import FileError, UsageError
from mcp_desk.servers.library import Library
from mcp_desk.servers.server import Server

WRITER = """
import sys
from pathlib import Path
from mcp_desk.servers.library import Library
from mcp_desk.servers.server import Server
print(flush=True)
sys.stdin.read()
for number in range(15):
    library = Library(Path(sys.argv[1]))
    library.save(Server(f"{sys.argv[2]}{number}", "x"))
    assert f"{sys.argv[2]}{number}" in library.servers()
"""


def test_servers_come_back_exactly_and_a_rename_keeps_the_place(home):
    odd = Server("ü/“b”", "x y", ("", "a\nb", "\udcff"), {"K": "${K}", "E": ""}, "~/a")
    remote = Server("c", transport="http", url="http://127.0.0.1:9/mcp", headers={"A": "b"})
    library = Library(home)
    for server in (Server("a", "x"), Server("b", "x"), remote):
        library.save(server)
    library.save(odd, replacing="b")
    library.remove("a")
    library.remove("a")
    assert list(Library(home).servers().values()) == [odd, remote]


@pytest.mark.parametrize(
    ("server", "cause"),
    [
        (Server("a", "y"), "exists already"),
        (Server(" ", "x"), "a name"),
        (Server("c\nd", "x"), "one line"),
        (Server("c", " "), "the command"),
        (Server("c", "x", ("\0",)), "NUL"),
        (Server("c", "x", env={"A B": "1"}), "environment variable"),
        (Server("c", transport="http", url="ftp://a"), "web address"),
    ],
)
def test_a_server_that_cannot_work_replaces_nothing(home, server, cause):
    library = Library(home)
    library.save(Server("a", "x"))
    library.save(Server("b", "x"))
    with pytest.raises(UsageError, match=cause):
        library.save(server, replacing="b")
    assert list(Library(home).servers().values()) == [Server("a", "x"), Server("b", "x")]


def test_processes_that_add_at_once_lose_nothing(home):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, home, name], **pipes) for name in "abcd"]
    for writer in writers:
        writer.stdout.readline()
        writer.stdout.close()
    for writer in writers:
        writer.stdin.close()
    assert [writer.wait() for writer in writers] == [0] * 4
    assert set(Library(home).servers()) == {f"{name}{number}" for name in "abcd" for number in range(15)}


def test_a_change_from_elsewhere_is_announced_once(home):
    library, heard = Library(home), []
    library.changed.listen(lambda: heard.append(list(library.servers())))
    library.refresh()
    Library(home).save(Server("a", "x"))
    library.refresh()
    library.refresh()
    library.save(Server("b", "x"))
    library.refresh()
    assert heard == [["a"], ["a", "b"]]


@pytest.mark.parametrize(
    "servers",
    [
        None,
        {},
        ["a"],
        [{"command": "x"}],
        [{"name": "a", "args": "b"}],
        [{"name": "a", "env": {"PORT": 80}}],
        [{"name": "a", "colour": "red"}],
        [{"name": "a", "transport": "pigeon"}],
        [{"name": "a", "command": "x"}, {"name": "a", "command": "y"}],
    ],
)
def test_a_damaged_library_is_left_untouched(home, servers):
    text = json.dumps({"version": 1, "servers": servers})
    (home / "servers.json").write_text(text)
    with pytest.raises(FileError, match="damaged"):
        Library(home).save(Server("new", "x"))
    assert (home / "servers.json").read_text() == text
