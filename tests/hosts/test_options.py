"""What hosts are told of a server's options."""

import sys

import pytest

from mcp_desk.hosts.entries.dialect import with_texts
from mcp_desk.servers.server import Options, Server


def notes(**options):
    return Server("notes", sys.executable, options=Options(**options))


@pytest.mark.parametrize("host_id", ["cursor", "vscode"])
def test_an_env_file_is_written_whole_and_read_back(desk, home, host_file, host_id):
    file, server = host_file(desk.hosts, host_id), notes(env_file="~/.env", autostart=True)
    assert not file.plan(server).asks
    file.register(server)
    assert file.config.raw["notes"]["envFile"] == desk.server("notes").options.env_file == str(home / ".env")
    assert [file.state(each) for each in (server, notes(), notes(env_file="b"))] == ["registered", "differs", "differs"]
    assert [ask.kind for ask in file.plan(notes()).asks] == ["replace"]
    file.register(notes())
    assert "envFile" not in file.config.raw["notes"]


def test_a_projects_env_file_stays_portable(desk, home, host_file):
    (project := home / "work").mkdir()
    file, server = host_file(desk.hosts, "vscode", project), notes(env_file=str(project / ".env"))
    file.register(server)
    assert file.config.raw["notes"]["envFile"] == "${workspaceFolder}/.env" and file.state(server) == "registered"


def test_a_copy_without_the_env_file_neither_hides_nor_loses_it(desk, home, cursor, claude):
    server = notes(env_file=str(home / ".env"))
    cursor.register(server)
    assert "will not get the variables in" in claude.plan(server).asks[0].message
    claude.register(server)
    assert "envFile" not in claude.entries()["notes"] and desk.server("notes") == server
    assert cursor.state(server) == claude.state(server) == "registered"
    cursor.unregister("notes")
    assert desk.library.servers() == {"notes": server}


def test_oauth_settings_that_stay_behind_are_named(desk, cursor, host_file):
    url, zed = "http://127.0.0.1:9/mcp", host_file(desk.hosts, "zed")
    [ask] = zed.plan(Server("own", transport="http", url=url, options=Options(client_id="me"))).asks
    assert "OAuth settings of “own” are not written to Zed" in ask.message
    cursor.write({"found": {"url": url, "auth": {"CLIENT_SECRET": "fake-123456"}}})
    [ask] = zed.plan(desk.server("found")).asks
    assert "OAuth settings under “auth”" in ask.message and "fake-123456" not in ask.message


def test_changing_the_texts_keeps_the_options():
    options = with_texts(notes(env_file="a", roots=("b",)), str.upper).options
    assert options == Options(env_file="A", roots=("b",))
