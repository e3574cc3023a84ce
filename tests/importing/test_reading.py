import json
import os
import re
import shlex
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcp_desk.base.errors import UsageError
from mcp_desk.importing.adding import preview
from mcp_desk.importing.reading import LARGEST, understand, understand_file
from mcp_desk.toolbox.command import folders_of


def _cases():
    for case in Path(__file__).with_name("snippets.md").read_text(encoding="utf-8").split("\n## ")[1:]:
        title, _, rest = case.partition("\n")
        text, *expected = rest.strip("\n").split("\n=> ")
        yield title, (text, expected)


CASES = dict(_cases())
TIME = '{"time": {"command": "uvx", "args": ["mcp-server-time"]}}'


@pytest.fixture
def linux(dirs):
    return replace(dirs, system="linux", env={"PATH": ""})


def words(proposal):
    answers = {it.key: (f"{{{it.key}{'!' * it.secret}{'?' * (not it.required)}}}",) for it in proposal.inputs}
    server = proposal.build(answers)
    settings = [f"{key}={value}" for key, value in {**server.env, **server.headers}.items()]
    return [*settings, *((server.transport, server.url) if server.remote else (server.command, *server.args))]


@pytest.mark.parametrize("title", CASES)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_what_people_paste(title, line_end, linux):
    text, expected = CASES[title]
    text = text.replace("\n", line_end)
    if expected[0].startswith("refused: "):
        with pytest.raises(UsageError, match=re.escape(expected[0].removeprefix("refused: "))):
            understand(text, linux)
    else:
        wanted = [(name, shlex.split(line)) for name, line in (each.split(": ", 1) for each in expected)]
        assert [(each.name, words(each)) for each in understand(text, linux)] == wanted


@given(
    st.sampled_from([text for text, _ in CASES.values()]), st.integers(0, 300), st.integers(0, 30), st.text(max_size=2)
)
def test_a_damaged_copy_is_read_or_refused(dirs, text, at, lost, typed):
    try:
        found = understand(text[:at] + typed + text[at + lost :], dirs)
    except UsageError as error:
        assert error.message
    else:
        assert all(preview(each, {}).name for each in found)


def test_no_break_spaces(linux):
    assert words(understand("\ufeff" + TIME.replace(" ", "\xa0"), linux)[0]) == ["uvx", "mcp-server-time"]


def test_a_readme_gives_one_server_with_its_ways(linux):
    docker = '{"mcpServers": {"time": {"command": "docker", "args": ["run", "-i", "mcp/time"]}}}'
    blocks = [
        ("sh", "pip install mcp-server-time"),
        ("sh", "python -m mcp_server_time"),
        ("json", TIME),
        ("json", docker),
        ("toml", '[mcp_servers.clock]\ncommand = "uvx"\nargs = ["mcp-server-time"]'),
        ("json", '{"timezone": "Europe/Oslo"}'),
        ("python", "import time"),
    ]
    (found,) = understand("".join(f"1. Then:\n   ```{kind}\n{text}\n   ```\n" for kind, text in blocks), linux)
    assert (found.name, found.notes) == ("time", ())
    assert [words(way)[0] for way in (found, *found.ways)] == ["uvx", "docker", "python"]


def test_a_broken_block_among_good_ones_is_named(linux):
    (found,) = understand(f'```\n{TIME}\n```\n```\n{{"a": {{"command" "x"}}}}\n```', linux)
    assert "line 5, column 18: a colon is missing" in found.notes[0]


def test_what_was_changed_is_noted(linux):
    entry = {"command": "cmd", "args": ["/c", "docker run -t a ${NOT_SET}"], "autoApprove": ["x"], "disabled": True}
    notes = " ".join(understand(json.dumps(entry), linux)[0].notes)
    for part in ("switched off", "autoApprove", "cmd /c", "-t was left out", "-i was added", "NOT_SET"):
        assert part in notes


@pytest.mark.parametrize(
    ("line", "note"),
    [
        ("npx tides --transport http --port 80", "“--transport http” it will not answer"),
        ("MCP_TRANSPORT=streamable-http npx tides", "“MCP_TRANSPORT=streamable-http” it will not answer"),
        ("docker run -i -e TRANSPORT_TYPE=sse tides", "“TRANSPORT_TYPE=sse” it will not answer"),
        ("STREAMABLE_HTTP=true npx tides", "“STREAMABLE_HTTP=true” it will not answer"),
        ("TIDES_URL=https://tides.example.com npx tides", "tides.example.com is only an example"),
        ("npx tides --host=example.org", "example.org is only an example"),
    ],
)
def test_what_cannot_work_as_written_is_noted(line, note, linux):
    assert note in understand(line, linux)[0].notes[0]


def test_a_variable_that_keeps_it_on_stdio_is_not_doubted(linux):
    assert understand("MCP_TRANSPORT=stdio SSE=false DB_PROTOCOL=http npx tides", linux)[0].notes == ()


def test_a_pasted_reply_of_the_registry_keeps_its_warning(linux):
    server = {"name": "com.acme/tides", "packages": [{"registryType": "npm", "identifier": "tides", "version": "1"}]}
    reply = {"server": server, "_meta": {"io.modelcontextprotocol.registry/official": {"status": "deleted"}}}
    assert "The registry lists it as deleted." in understand(json.dumps(reply), linux)[0].notes


def test_a_bridge_to_http_is_not_doubted(linux):
    assert understand("uvx mcp-proxy --transport sse https://a.example/sse", linux)[0].notes == ()


def test_windows_keeps_cmd(linux):
    (found,) = understand(r'claude mcp add a -- cmd /c npx a "%APPDATA%\a b"', replace(linux, system="windows"))
    assert words(found) == ["cmd", "/c", "npx", "a", r"${APPDATA}\a b"]


def test_kinds_of_input(linux):
    (found,) = understand("node /path/to/index.js /path/to/a /path/to/b", linux)
    assert [(it.kind, it.required) for it in found.inputs] == [("file", True), ("folder", True), ("folder", False)]
    assert found.build({"FILE": ("/i.js",), "FOLDER": ("/a",)}).args == ("/i.js", "/a")
    (relative,) = understand("node build/index.js", linux)
    assert (relative.build({}).cwd, relative.build({"FOLDER": ("/a",)}).cwd) == ("", "/a")


def test_limits(linux):
    with pytest.raises(UsageError, match="over 1 MiB"):
        understand(" " * LARGEST + TIME, linux)
    with pytest.raises(UsageError, match="500 is the most"):
        understand(json.dumps({f"s{n}": {"command": "x"} for n in range(501)}), linux)


def made(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it(encoding, home, dirs):
    (home / "a b.json").write_text(TIME, encoding=encoding)
    for text in (f'"{home / "a b.json"}"', (home / "a b.json").as_uri()):
        assert understand(text, dirs)[0].name == "time"


def test_a_python_script_runs_in_its_environment(home, linux):
    script, python = made(home / "weather/src/server.py"), made(home / "weather/.venv/bin/python")
    made(home / "weather/pyproject.toml")
    (found,) = understand_file(script, linux)
    assert found.name == "weather"
    assert [words(way) for way in (found, *found.ways)] == [
        [str(python), str(script)],
        ["uv", "run", "--directory", str(home / "weather"), str(script)],
        ["python3", str(script)],
    ]


@pytest.mark.parametrize(("name", "runner"), [("a.mjs", "node"), ("a.ts", "npx -y tsx"), ("a.jar", "java -jar")])
def test_other_scripts(name, runner, home, dirs):
    assert words(understand_file(made(home / name), dirs)[0]) == [*runner.split(), str(home / name)]


@pytest.mark.skipif(os.name == "nt", reason="it needs a mode")
def test_a_program_must_be_executable(home, dirs):
    with pytest.raises(UsageError, match="not executable"):
        understand_file(program := made(home / "serve", "#!/bin/sh\n"), dirs)
    program.chmod(0o755)
    assert words(understand_file(program, dirs)[0]) == [str(program)]


def test_folders(home, dirs):
    tools = made(home / "box/a.py", "from mcp_desk.toolbox import tool\n")
    for path in (tools, tools.parent):
        assert folders_of(understand_file(path, dirs)[0].build({}), dirs) == [tools.parent]
    made(home / "web/package.json", '{"bin": {"web": "./dist/cli.js"}}')
    with pytest.raises(UsageError, match="is no toolbox"):
        understand_file(home / "web", dirs)
    built = made(home / "web/dist/cli.js")
    assert words(understand_file(home / "web", dirs)[0]) == ["node", str(built)]
