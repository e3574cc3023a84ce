import json
import sys
from dataclasses import replace

import pytest

from mcp_desk.base.errors import FileError, UsageError
from mcp_desk.servers.server import Options, Server
from mcp_desk.suites.file import Unseen, read_file, write_file
from mcp_desk.suites.saved import Expectations, SavedCall
from mcp_desk.toolbox.command import toolbox_server

CALL = SavedCall("one", "echo", {"n": 1}, Expectations(contains=("1",)))
SERVER = Server("s", "node", ("x",))


@pytest.fixture
def path(tmp_path):
    (tmp_path / "repo" / ".git").mkdir(parents=True)
    (tmp_path / "repo" / "tests").mkdir()
    return tmp_path / "repo" / "tests" / "mcp-tests.jsonc"


def exported(path, server, dirs):
    notes = write_file(path, server, [CALL], dirs, lambda _: False)
    return json.loads(path.read_text())["server"], " ".join(notes)


def test_paths_in_the_repository_become_relative(path, dirs):
    root = path.parent.parent
    (root / "server.py").touch()
    options = Options(roots=(str(root),), env_file=str(root / ".env"), autostart=True)
    server = Server("s", sys.executable, (str(root / "server.py"), f"--data={root / 'data'}", str(dirs.home)))
    stored, notes = exported(path, replace(server, env={"PATH": sys.prefix}, options=options), dirs)
    args = ["../server.py", "--data=../data", "~"]
    assert stored == {
        "name": "s",
        "command": "python3",
        "args": args,
        "options": {"roots": [".."], "env_file": "../.env"},
    }
    assert "~ is outside the repository" in notes
    assert read_file(path, dirs).server.options == Options(roots=(str(root),))


def test_a_toolbox_is_served_by_whichever_mcp_desk_reads_the_file(path, dirs):
    toolbox = toolbox_server("box", [path.parent.parent / "tools"], dirs)
    assert exported(path, toolbox, dirs) == ({"name": "box", "command": "mcp-desk", "args": ["serve", "../tools"]}, "")
    assert read_file(path, dirs).server.command == toolbox.command


def test_no_secret_of_the_server_is_written(path, dirs):
    env = {"API_KEY": "abcdef123456", "DB_PASSWORD": "pw", "KEPT": "mcp-desk-secret-0123456789ab", "MODE": "fast"}
    args = ("--token", "tok-123456", "--db=postgres://me:s3cret-pw@db/x", "--password=abc", "echo ${LITERAL}")
    stored, _ = exported(path, Server("s", "node", args, env), dirs)
    assert stored["env"] == {
        "API_KEY": "${API_KEY}",
        "DB_PASSWORD": "${DB_PASSWORD}",
        "KEPT": "${KEPT}",
        "MODE": "fast",
    }
    assert stored["args"] == [
        "--token",
        "${S_TOKEN}",
        "--db=postgres://me:${S_DB}@db/x",
        "--password=${S_PASSWORD}",
        args[-1],
    ]
    assert set(read_file(path, dirs).needs) == {"API_KEY", "DB_PASSWORD", "KEPT", "S_TOKEN", "S_DB", "S_PASSWORD"}
    path.unlink()
    remote = Server(
        "r", transport="http", url="https://x.test/?key=abc123456", headers={"Authorization": "Bearer abc.123456"}
    )
    stored, notes = exported(path, remote, dirs)
    assert (stored["url"], stored["headers"]) == (
        "https://x.test/?key=${R_SECRET}",
        {"Authorization": "${R_AUTHORIZATION}"},
    )
    assert "R_SECRET and R_AUTHORIZATION from the environment" in notes


def test_a_hand_edited_file_keeps_its_comments_and_its_server(path, dirs):
    exported(path, SERVER, dirs)
    text = (
        path.read_text()
        .replace('"tests": {', '"tests": { // why')
        .replace('"node"', '"bun"')
        .replace('"n": 1', '"n": 1,')
    )
    path.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    assert read_file(path, dirs).calls[0].spelling == CALL.spelling
    calls, before = [replace(CALL, arguments={"n": True}), replace(CALL, name="two")], path.read_bytes()
    with pytest.raises(Unseen, match="“one”"):
        write_file(path, SERVER, calls, dirs, lambda _: False)
    assert path.read_bytes() == before
    assert "left as it is" in write_file(path, SERVER, calls, dirs, lambda _: True)[0]
    after = read_file(path, dirs)
    assert [call.spelling for call in after.calls] == [call.spelling for call in calls]
    assert "// why\r\n" in after.text
    assert after.server.command == "bun"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"contains"', '"contain"', 'line 18, column 9: in the test “one”, the key "contain" is unknown; did you mean'),
        ('"expect"', '"expects"', '"expects" is unknown'),
        ('"args"', '"arg"', 'line 6, column 5: in "server", the key "arg"'),
        ('"tests"', '"test"', '"test" is unknown'),
        ('"error": false', '"error": "false"', '"error" must be true or false'),
        ('"error": false', '"contains": "x"', "there twice"),
        ('"error": false', '"seconds": true', "number of seconds"),
        ('"error": false', '"values": {"a..b": 1}', "is not a path"),
        ('"1"', '""', "none may be empty"),
        ('"tool": "echo",', "", '"tool" is missing'),
        ('"tool": "echo",', '"tool": "echo", "variables": ["X"],', "used nowhere"),
        ('"version": 1', '"version": 2, "more": 1', "newer MCP Desk"),
        ('"version": 1,', "", '"version": 1'),
    ],
)
def test_a_mistake_is_named_and_its_file_is_never_replaced(path, dirs, old, new, message):
    exported(path, SERVER, dirs)
    path.write_text(text := path.read_text().replace(old, new))
    with pytest.raises(UsageError, match=message):
        write_file(path, SERVER, [CALL], dirs, lambda _: True)
    assert path.read_text() == text


@pytest.mark.parametrize("text", ["", "// nothing yet", "[]"])
def test_a_file_with_nothing_in_it_is_refused(path, dirs, text):
    path.write_text(text)
    with pytest.raises(UsageError, match="line 1"):
        read_file(path, dirs)


def test_saved_calls_follow_a_rename_and_join_those_left_there(desk):
    desk.save(SERVER)
    desk.suites.add("s", CALL)
    desk.suites.add("t", replace(CALL, arguments={}))
    desk.save(renamed := replace(SERVER, name="t"), SERVER)
    desk.save(replace(SERVER, name="u"), renamed)
    assert desk.suites.examples("u") == {"echo": [("one", {"n": 1}), ("one 2", {})]}
    assert desk.suites.examples("s") == desk.suites.examples("t") == {}


def test_a_newer_store_is_left_untouched(desk):
    desk.suites.add("s", CALL)
    [stored] = (desk.dirs.data / "suites").glob("*.json")
    stored.write_text('{"version": 2}')
    with pytest.raises(FileError, match="newer"):
        desk.suites.add("s", CALL)
    assert stored.read_text() == '{"version": 2}'
