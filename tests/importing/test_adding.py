from dataclasses import replace

import pytest

from mcp_desk.base.errors import UsageError
from mcp_desk.importing.adding import MASK, finished, preview, problems
from mcp_desk.importing.proposal import Input, Proposal
from mcp_desk.importing.reading import understand
from mcp_desk.importing.runtimes import missing
from mcp_desk.servers.concealing import revealed
from mcp_desk.servers.keychain import Keychain, KeychainError
from mcp_desk.servers.server import Server

LINE = "A_TOKEN=<token> B_TOKEN=s3cr3t-v4lue npx a-mcp --team <team>"
ANSWERS = {"A_TOKEN": (" abc \n",), "TEAM": ("blue",)}


def test_a_preview_has_blanks_and_no_secrets(dirs):
    (proposal,) = understand(LINE, dirs)
    assert preview(proposal, {}).env == {"A_TOKEN": "<A_TOKEN>", "B_TOKEN": MASK}
    shown = preview(proposal, ANSWERS)
    assert (shown.env["A_TOKEN"], shown.args[-1]) == (MASK, "blue")


def test_secrets_go_to_the_keychain_unless_plain(dirs):
    (proposal,) = understand(LINE, dirs)
    plain = finished(proposal, ANSWERS, dirs, name="b", plain=True)
    assert (plain.name, plain.env, Keychain(dirs).stored()) == ("b", {"A_TOKEN": "abc", "B_TOKEN": "s3cr3t-v4lue"}, [])
    kept = finished(proposal, ANSWERS, dirs, name="b")
    assert revealed(kept, Keychain(dirs)) == (plain, {"abc", "s3cr3t-v4lue"})


def test_a_keychain_that_refuses_keeps_nothing(dirs, monkeypatch):
    real = Keychain.set

    def once(self, key, value):
        if self.stored():
            raise KeychainError("It is locked.")
        real(self, key, value)

    monkeypatch.setattr(Keychain, "set", once)
    with pytest.raises(KeychainError):
        finished(understand(LINE, dirs)[0], ANSWERS, dirs)
    assert Keychain(dirs).stored() == []


@pytest.mark.parametrize(
    ("wanted", "texts", "problem"),
    [
        ({}, (" ",), "needs a value"),
        ({}, ("a", "b"), "takes one value"),
        ({"example": "YOUR_KEY"}, ("YOUR_KEY",), "not a placeholder"),
        ({"choices": ("a", "b")}, ("c",), "one of: a, b"),
        ({"kind": "number"}, ("1,5",), "is a number"),
        ({"kind": "number", "maximum": 9}, ("10",), "at most 9"),
        ({"kind": "boolean"}, ("yes",), "true or false"),
    ],
)
def test_answers_that_will_not_do(wanted, texts, problem, dirs):
    prepared = []
    inputs = (Input("K", "Key", **wanted),)
    proposal = Proposal("a", "test", lambda _: Server("a", "x"), inputs, prepare=lambda: prepared.append(1))
    assert problem in problems(proposal, {"K": texts})["K"]
    with pytest.raises(UsageError, match=problem):
        finished(proposal, {"K": texts}, dirs)
    assert not prepared


@pytest.mark.parametrize(
    ("example", "answer", "wanted"),
    [
        ("postgres://me:<password>@db/x", "p@ss/w:rd#é%", "postgres://me:p%40ss%2Fw%3Ard%23%C3%A9%25@db/x"),
        ("postgres://me:<password>@db/x", "p%40ssword", "postgres://me:p%40ssword@db/x"),
        ("postgres://me:<password>@db/x", "${MINE}", "postgres://me:${MINE}@db/x"),
        ("postgres://<login>@db/x", "me@work:p:ss/word", "postgres://me%40work:p%3Ass%2Fword@db/x"),
        ("https://a.example/?api_key=<key>&b=1", "a+b&c d==", "https://a.example/?api_key=a%2Bb%26c%20d%3D%3D&b=1"),
        ("https://<host>/mcp", "a.example:8443", "https://a.example:8443/mcp"),
        ("https://<host>/mcp", "https://a.example/", "https://a.example/mcp"),
        ("sqlite:///<name>", "my data/a.db", "sqlite:///my data/a.db"),
        ("<address>", "https://a.example/?a=b c", "https://a.example/?a=b c"),
    ],
)
def test_an_answer_inside_an_address(example, answer, wanted, dirs):
    (proposal,) = understand(f"npx a-mcp '{example}'", dirs)
    answers = {proposal.inputs[0].key: (answer,)}
    assert finished(proposal, answers, dirs, plain=True).args[-1] == wanted
    assert revealed(finished(proposal, answers, dirs), Keychain(dirs))[0].args[-1] == wanted


def test_one_secret_is_encoded_only_where_it_is_in_an_address(dirs):
    snippet = '{"command": "a", "args": ["db://me:${input:password}@db"], "env": {"P": "${input:password}"}}'
    (proposal,) = understand(snippet, dirs)
    answers = {"password": ("p@ssword",)}
    kept = finished(proposal, answers, dirs)
    assert "ssword" not in repr((kept, preview(proposal, answers)))
    server = revealed(kept, Keychain(dirs))[0]
    assert (server.args, server.env) == (("db://me:p%40ssword@db",), {"P": "p@ssword"})


def test_a_batch_is_saved_whole_or_not_at_all(desk):
    desk.save_all([Server("a", "x"), Server("b", "x")])
    for last in ("a", "c"):
        with pytest.raises(UsageError, match="exists already"):
            desk.save_all([Server("c", "x"), Server(last, "y")])
    assert list(desk.library.servers()) == ["a", "b"]


def test_a_missing_runtime_is_named(dirs):
    bare = replace(dirs, system="windows", env={"PATH": ""})
    assert "winget install OpenJS.NodeJS.LTS" in missing(Server("a", "cmd", ("/c", "npx", "a")), bare)
    assert missing(Server("a", "own-program"), bare) == ""
    (folder := dirs.home / ".local/bin").mkdir(parents=True)
    for name in ("uvx", "uvx.exe"):
        (folder / name).touch(0o755)
    assert missing(Server("a", "uvx"), bare) == ""
