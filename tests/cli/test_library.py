import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from mcp_desk.servers.library import Library
from mcp_desk.servers.server import Options, Server
from tests.servers.keyrings import has_client_secret


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "my project"
    for name in ("server.py", "data/notes.db", "run/x", "bin/serve"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch(0o755)
    return folder.resolve()


@pytest.fixture
def add(cli, dirs, project):
    def add(*words):
        done = cli("add", "s", *words, cwd=project)
        assert (done.returncode, done.stdout) == (0, ""), done.stderr
        return Library(dirs.data).servers()["s"], done.stderr

    return add


def put_in_cursor(home, text):
    (home / ".cursor").mkdir()
    (home / ".cursor/mcp.json").write_text(text if isinstance(text, str) else json.dumps({"mcpServers": text}))


def test_add_keeps_every_word_and_variable(add):
    server, said = add("-e", "A=b=c", "-e", "B=", "--", "C=1", sys.executable, "-e", "", "a b", "--", "x" * 300 + ".py")
    assert server == Server(
        "s", sys.executable, ("-e", "", "a b", "--", "x" * 300 + ".py"), {"A": "b=c", "B": "", "C": "1"}
    )
    assert "Warning" not in said


def test_a_quoted_line_is_split_and_a_missing_program_only_warns(add):
    server, said = add("--", 'A=1 no-such-program -y "a b"')
    assert server == Server("s", "no-such-program", ("-y", "a b"), {"A": "1"})
    assert "not found" in said


def test_a_path_with_a_space_is_not_split(add, project):
    assert add("--", project / "bin/serve")[0] == Server("s", str(project / "bin/serve"))


def test_words_that_plainly_name_files_here_are_saved_in_full(add, project):
    server, said = add("--", "bin/serve", "run", "server.py", "--db=data/notes.db", "--root", "data", ".", "a/b")
    full = [str(project / name) for name in ("bin/serve", "server.py", "data/notes.db", "data")]
    assert (server.command, server.cwd) == (full[0], "")
    assert server.args == ("run", full[1], f"--db={full[2]}", "--root", full[3], str(project), "a/b")
    assert f"Saved “server.py” as {full[1]}" in said


def test_words_stay_relative_to_a_folder_that_was_given(add, project):
    server, _ = add("--cwd", "data", "--", "tool", "notes.db", "server.py")
    assert (server.cwd, server.args) == (str(project / "data"), ("notes.db", str(project / "server.py")))


@pytest.mark.parametrize("words", [("uv", "run", "serve"), ("python9", "-m", "server")])
def test_a_command_that_needs_its_project_starts_in_it(add, project, words):
    (project / "pyproject.toml").touch()
    server, said = add("--", *words)
    assert (server.cwd, server.args) == (str(project), words[1:])
    assert f"start in {project}" in said


def test_paths_inside_a_container_are_left_alone(add):
    assert add("--", "docker", "run", "image", "server.py")[0].args == ("run", "image", "server.py")


def test_a_program_of_the_active_environment_is_saved_in_full(add, monkeypatch):
    program = Path(sys.executable)
    monkeypatch.setenv("VIRTUAL_ENV", sys.prefix)
    monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")
    assert Path(add("--", program.name)[0].command) == program


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["new"], "after --"),
        (["new", "-e", "hunter2", "--", "x"], "KEY=VALUE"),
        (["new", "--", "x | tee log"], "pipe"),
        (["", "--", "x"], "a name"),
        (["old", "--", "y"], "exists already"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(cli, desk, words, cause):
    desk.library.save(Server("old", "x"))
    done = cli("add", *words)
    assert done.returncode == 2
    assert cause in done.stderr and "hunter2" not in done.stderr
    assert Library(desk.dirs.data).servers() == {"old": Server("old", "x")}


def test_list_shows_library_and_hosts_without_secrets(cli, desk, home):
    assert json.loads(cli("list", "--json").stdout) == []
    args = ("--api-key", "fake-111111", "-e", "API_TOKEN=fake-222222", "\x1b[2J\nplain")
    desk.library.save(Server("mine", "x", args, {"ODD": "fake-333333"}))
    remote = {"url": "http://127.0.0.1:9/mcp?token=fake-444444", "headers": {"Authorization": "Bearer fake-555555"}}
    put_in_cursor(home, {"mine": {"command": "x"}, "theirs": remote})
    as_json, as_table = cli("list", "--json").stdout, cli("list").stdout
    assert [(it["name"], it["source"], it["hosts"], it["env"]) for it in json.loads(as_json)] == [
        ("mine", "library", ["cursor"], ["ODD"]),
        ("theirs", "host", ["cursor"], []),
    ]
    assert [line.split()[0] for line in as_table.splitlines()] == ["NAME", "mine", "theirs"]
    for text in (as_json, as_table):
        assert "plain" in text and "fake-" not in text and "\x1b" not in text


def test_a_broken_host_file_is_named_and_hides_nothing_else(cli, desk, home):
    desk.library.save(Server("mine", "x"))
    put_in_cursor(home, '{"mcpServers": {')
    done = cli("list", "--json")
    assert (done.returncode, [it["name"] for it in json.loads(done.stdout)]) == (0, ["mine"])
    assert "mcp.json" in done.stderr


def test_remove_says_where_the_server_still_is(cli, desk, home):
    desk.library.save(Server("mine", "x"))
    put_in_cursor(home, {"mine": {"command": "x"}})
    first, second = cli("remove", "mine"), cli("remove", "mine")
    assert (first.returncode, second.returncode) == (0, 2)
    assert all("mcp-desk unregister mine --host cursor" in done.stderr for done in (first, second))
    assert Library(desk.dirs.data).servers() == {}
    assert "Did you mean “mine”" in cli("remove", "mien").stderr


def test_add_takes_a_remote_server_and_keeps_its_client_secret_out_of_the_library(cli, dirs):
    words = ("--url", "https://a.example/mcp", "--header", "X-Team: blue", "--client-id", "me", "--client-secret")
    assert cli("add", "s", *words, stdin="hunter2-hunter2\n").returncode == 0
    server = Library(dirs.data).servers()["s"]
    assert (server.transport, server.headers, server.options.client_id) == ("http", {"X-Team": "blue"}, "me")
    assert has_client_secret(dirs, server)
    assert "hunter2" not in (dirs.data / "servers.json").read_text()


def test_add_takes_options(add, project):
    server, _ = add("--env-file", ".env", "--call-limit", "2.5", "--restart-on-crash", "--", sys.executable)
    assert server.options == Options(env_file=str(project / ".env"), call_limit=2.5, restart_on_crash=True)


@pytest.mark.parametrize(
    "words",
    [("--url", "https://a.example", "-e", "A=b"), ("--scopes", "x", "--", "x"), ("--call-limit", "nan", "--", "x")],
)
def test_add_refuses_options_that_cannot_apply(cli, dirs, words):
    assert cli("add", "s", *words).returncode == 2
    assert Library(dirs.data).servers() == {}


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_output_that_cannot_be_written_is_an_error_and_no_traceback():
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([sys.executable, "-m", "mcp_desk", "list", "--json"], stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, b"No space" in done.stderr, b"Traceback" in done.stderr) == (4, True, False)


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_output_that_is_lost_before_a_message_is_an_error_too(dirs):
    # Python drops a failed write of this size: too large for the file's buffer, and too small to be written at once.
    Library(dirs.data).save(Server("long", "node", ("a" * 5000,), env={"API_KEY": "fake-token-123456789"}))
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(
            [sys.executable, "-Em", "mcp_desk", "export", "long"], stdout=full, stderr=subprocess.PIPE
        )
    assert (done.returncode, b"secrets were left out" in done.stderr, b"No space" in done.stderr) == (4, True, True)
