import json

import pytest

from mcp_desk.base.errors import ServerError
from mcp_desk.servers.concealing import concealed, plain_secrets, references, revealed
from mcp_desk.servers.keychain import Keychain, KeychainError
from mcp_desk.servers.secrets import secrets_of
from mcp_desk.servers.server import Server
from mcp_desk.servers.vault import REFERENCE, conceal

TOKEN = "fake-0123456789-abcdefghij"


def local(*args, **env):
    return Server("s", "run", args, env)


def remote(url, **headers):
    return Server("s", transport="http", url=url, headers=headers)


@pytest.mark.parametrize(
    ("server", "names", "left"),
    [
        (local(API_KEY=TOKEN, MODE="fast"), ["API_KEY"], "* fast"),
        (local(DB=f"postgres://me:{TOKEN}@db/x"), ["DB"], "*"),
        (local(DB=f"postgres://${{USER}}:{TOKEN}@db/x"), ["DB"], "postgres://${USER}:*@db/x"),
        (local("--token", TOKEN, "--fast"), ["--token"], "--token * --fast"),
        (local(f"--api-key={TOKEN}"), ["--api-key"], "--api-key=*"),
        (local("-e", f"API_TOKEN={TOKEN}"), ["API_TOKEN"], "-e API_TOKEN=*"),
        (local("--header", f"Authorization: Bearer {TOKEN}"), ["Authorization"], "--header Authorization: *"),
        (local("postgres://postgres:postgres@db/postgres"), ["argument 1"], "postgres://postgres:*@db/postgres"),
        (local("--token", TOKEN, TOKEN, OTHER=TOKEN), ["--token"], "* --token * *"),
        (remote("https://a.test/mcp?api_key=a%2Fb-123456&x=1"), ["the address"], "https://a.test/mcp?api_key=*&x=1"),
        (remote("https://a.test", Authorization=f"Bearer {TOKEN}"), ["Authorization"], "* https://a.test"),
    ],
)
def test_secrets_go_in_and_come_back_exactly(dirs, server, names, left):
    keychain = Keychain(dirs)
    assert plain_secrets(server) == names
    hidden = concealed(server, keychain)
    texts = (*hidden.env.values(), *hidden.headers.values(), *hidden.args, hidden.url)
    assert REFERENCE.sub("*", " ".join(texts).strip()) == left
    assert len(references(hidden)) == 1
    assert (plain_secrets(hidden), secrets_of(hidden, {})) == ([], frozenset())
    assert concealed(hidden, keychain) == hidden
    assert revealed(hidden, keychain) == (server, {keychain.get(*references(hidden))})


def test_placeholders_and_ordinary_settings_stay(dirs):
    server = local("--port", "123456", API_KEY="${API_KEY}", AUTH="Bearer ${TOKEN}")
    assert (plain_secrets(server), concealed(server, Keychain(dirs))) == ([], server)


def test_a_keychain_that_refuses_midway_is_left_as_it_was(dirs):
    class Full(Keychain):
        def set(self, key, value):
            if value != TOKEN:
                raise KeychainError("It refused.")
            super().set(key, value)

    with pytest.raises(KeychainError):
        concealed(local(A_TOKEN=TOKEN, B_TOKEN="another-123"), Full(dirs))
    assert json.loads((dirs.data / "secrets.json").read_text())["secrets"] == {}


def test_a_secret_that_is_gone_is_named(dirs):
    keychain = Keychain(dirs)
    keychain.delete(reference := conceal("x", keychain))
    with pytest.raises(ServerError, match=reference):
        revealed(local(PIN=reference), keychain)
