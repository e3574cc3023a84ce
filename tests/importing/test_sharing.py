import json
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mcp_desk.base.errors import UsageError
from mcp_desk.hosts.table import CLAUDE_DESKTOP, CURSOR, HOSTS
from mcp_desk.importing import adding, reading, sharing
from mcp_desk.importing.share_links import LINKS
from mcp_desk.launcher.command import wrap
from mcp_desk.servers.server import Options, Server
from mcp_desk.servers.vault import new_reference

SECRET = "s3cr3t-Value-0123456789"
WORD = st.text("abZ09 -_=/\\\"'#:&%+é日", min_size=1, max_size=8).map(lambda text: f"a{text}z")
WORDS = st.dictionaries(st.sampled_from(["MODE", "X-Region", "level"]), WORD, max_size=2)
NAME = st.sampled_from(["notes", "my notes", "a.b", "é&=+"])
LOCAL = st.builds(
    lambda name, args, env, secret: Server(name, "npx", ("-y", "w", *args, *secret[0]), env | secret[1]),
    NAME,
    st.lists(WORD, max_size=3),
    WORDS,
    st.sampled_from(
        [
            ((), {}),
            ((), {"API_KEY": SECRET}),
            (("--token", SECRET), {}),
            ((f"postgres://me:{SECRET}@db/x",), {"PASSWORD": SECRET}),
        ]
    ),
)
REMOTE = st.builds(
    lambda name, query, headers, secret: Server(
        name, transport="http", url=f"https://example.com/mcp{query}", headers=headers | secret
    ),
    NAME,
    st.sampled_from(["", "?a=b+c%20d&e", f"?api_key={SECRET}"]),
    WORDS,
    st.sampled_from([{}, {"X-Api-Key": SECRET}, {"Authorization": "Bearer other-Token-0123456789"}]),
)
WAYS = [(sharing.snippet, host) for host in HOSTS] + [(sharing.link, host) for host in HOSTS if host.id in LINKS]


@pytest.mark.parametrize(("share", "host"), WAYS, ids=[f"{share.__name__}-{host.id}" for share, host in WAYS])
@settings(max_examples=20)
@given(server=LOCAL | REMOTE)
def test_importing_what_was_shared_gives_the_same_server(dirs, share, host, server):
    text = share(server, host, dirs)
    assert "0123456789" not in text
    [proposal] = reading.understand(text, dirs)
    asked = [each for each in proposal.inputs if not each.default]
    answers = {each.key: ("other-Token-0123456789" if "AUTH" in each.key.upper() else SECRET,) for each in asked}
    if (share, host.id) == (sharing.link, "goose"):  # such a link asks for every variable and header
        answers |= {key: (value,) for key, value in {**server.env, **server.headers}.items()}
    back = adding.answered(proposal, answers)
    if server.transport in host.dialect.types:
        assert back == server
    else:
        assert (back.args[1:3], list(back.env.values())) == (("mcp-remote", server.url), list(server.headers.values()))


@pytest.mark.parametrize("host", HOSTS, ids=lambda host: host.id)
def test_each_host_reads_its_snippet_and_no_secret_or_launcher_is_in_it(dirs, host):
    args = ("w", f"--key={new_reference()}", "--password", "pw1", "${input:theirs}")
    command, args = wrap("/opt/node/bin/npx", args, name="w", host_id="cursor", host_name="Cursor", dirs=dirs)
    env = {"PLAIN": new_reference(), "TOKEN": f"${{TOKEN:-{SECRET}}}", "PATH": "/opt/node/bin"}
    text = sharing.snippet(Server("w", command, args, env), host, dirs)
    assert [word for word in ("mcp-desk", "mcp_desk", SECRET, "pw1", "/opt") if word in text] == []
    entry = host.dialect.read("w", host.editor.parse(text, host.servers_at).entries["w"], {})
    assert (entry.problem, entry.server.command, set(entry.server.env)) == ("", "npx", {"PLAIN", "TOKEN"})
    if host.id == "vscode":
        assert [each["id"] for each in json.loads(text)["inputs"]] == ["W_KEY", "W_PASSWORD", "theirs", "PLAIN"]
    else:
        assert entry.server.args[1:] == ("--key=<YOUR_W_KEY>", "--password", "<YOUR_W_PASSWORD>", "<YOUR_THEIRS>")


@pytest.mark.parametrize(
    ("part", "shared"),
    [
        ("ZjQ5YTk3MGEtOWI0Yi00ZDc5LWE2==", "<YOUR_W_SECRET>"),
        ("3f2b8c1e-9d4a-4e7b-a1c6-5b0d2e8f7a94", "<YOUR_W_SECRET>"),
        ("a-rather-long-name-of-a-server-v2", "a-rather-long-name-of-a-server-v2"),
    ],
)
def test_a_key_in_the_path_of_an_address_is_left_out(dirs, part, shared):
    text = sharing.snippet(Server("w", transport="http", url=f"https://example.com/s/{part}/mcp"), CURSOR, dirs)
    assert json.loads(text)["mcpServers"]["w"]["url"] == f"https://example.com/s/{shared}/mcp"


def test_notes_say_what_will_not_carry(dirs):
    server = Server("w", "node", ("/srv/w.js",), cwd="/srv", options=Options(hidden_tools=("rm",)))
    said = " ".join(sharing.notes(server, CLAUDE_DESKTOP, dirs))
    assert all(words in said for words in ("may not have /srv/w.js", "chosen folder", "not hidden"))
    assert sharing.notes(Server("w", "npx", ("-y", "@a/w")), CURSOR, dirs) == []
    local = Server("w", transport="http", url="http://localhost:8/mcp")
    assert "run the server themselves" in sharing.notes(local, CURSOR, dirs)[0]
    in_bundle = replace(server, args=(str(dirs.data / "bundles" / "w-1" / "w.js"),))
    assert "Share the .mcpb" in sharing.notes(in_bundle, CURSOR, dirs)[0]


def test_a_link_that_would_not_work_is_refused(dirs):
    with pytest.raises(UsageError, match="has no install link"):
        sharing.link(Server("w", "npx"), CLAUDE_DESKTOP, dirs)
    with pytest.raises(UsageError, match="can start only"):
        sharing.link(Server("w", "node"), next(host for host in HOSTS if host.id == "goose"), dirs)


def test_export_prints_the_text_and_tells_the_rest(cli, desk):
    desk.library.save(Server("w", "npx", ("a\u202eb",), {"API_KEY": SECRET}))
    done = cli("export", "w")
    entry = {"command": "npx", "args": ["a\u202eb"], "env": {"API_KEY": "<YOUR_API_KEY>"}}
    assert (json.loads(done.stdout), "\u202e" in done.stdout) == ({"mcpServers": {"w": entry}}, False)
    assert "<YOUR_API_KEY>" in done.stderr
    assert cli("export", "w", "--link", "--host", "vscode").stdout.startswith("vscode:mcp/install?")
    assert cli("export", "w", "--host", "nope").returncode == 2
