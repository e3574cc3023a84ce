import json
import time
from dataclasses import replace

import pytest

from mcp_desk.client.kept_secrets import hold_for_undo
from mcp_desk.client.oauth.keys import store_client_secret
from mcp_desk.servers.concealing import concealed
from mcp_desk.servers.keychain import Keychain
from mcp_desk.servers.server import Options, Server
from mcp_desk.servers.vault import conceal
from tests.servers.keyrings import has_client_secret
from tests.support import fixture_server


def test_added_secrets_reach_the_server_exactly_and_are_shown_nowhere(cli, desk):
    quirky = fixture_server("quirky")
    words = ("--secret", "API_TOKEN", "--secret", "ODD", "--", quirky.command, *quirky.args)
    added = cli("add", "quirky", *words, stdin="q7z\n~/${HOME} é\n")
    assert "API_TOKEN is kept in" in added.stderr and "plain text" not in added.stderr
    env = json.loads(json.loads(cli("call", "env", "--json", "--server", "quirky").stdout)["content"][0]["text"])["env"]
    assert (env["API_TOKEN"], env["ODD"]) == ("q7z", "~/${HOME} é")
    assert "out of cheese [masked]" in cli("call", "die", "--server", "quirky").stderr
    files = [path for path in desk.dirs.data.rglob("*") if path.is_file() and b"q7z" in path.read_bytes()]
    assert [path.name for path in files] == ["secrets.json"]

    Keychain(desk.dirs).delete(desk.server("quirky").env["ODD"])
    done = cli("tools", "--server", "quirky")
    assert done.returncode == 3 and "Enter it again" in done.stderr


@pytest.mark.parametrize(
    ("words", "why"),
    [(("--secret", "A", "--secret", "B"), "B is empty"), (("--secret", "A=hunter2"), "only a name")],
)
def test_a_mistake_keeps_nothing(cli, desk, words, why):
    done = cli("add", "s", *words, "--", "run", stdin="one\n")
    assert done.returncode == 2 and why in done.stderr and "hunter2" not in done.stderr
    assert (desk.library.servers(), Keychain(desk.dirs).stored()) == ({}, [])


def test_a_plain_secret_stays_as_typed_with_a_hint(cli, desk):
    assert "--secret API_KEY" in cli("add", "s", "-e", "API_KEY=fake-123", "--", "run").stderr
    assert desk.server("s").env == {"API_KEY": "fake-123"}


def test_a_sign_in_outlasts_moving_a_secret_out_of_the_address(cli, desk, guarded):
    guarded.resource = guarded.root
    server = replace(guarded.entry(), url=f"{guarded.url}?api_key=fake-123456")
    by_hand = replace(server, options=Options(client_id="me"))
    store_client_secret(desk.dirs, by_hand, "s3cret")
    assert has_client_secret(desk.dirs, concealed(by_hand, Keychain(desk.dirs)))
    desk.library.save(server)
    assert cli("login", "notes").returncode == 0
    desk.library.save(concealed(server, Keychain(desk.dirs)), replacing="notes")
    assert cli("tools", "--server", "notes").returncode == 0
    assert guarded.grants() == ["authorization_code"]
    listed = json.loads(cli("secrets", "--json").stdout)
    assert [each["needed_by"] for each in listed if each["kind"] == "sign-in"] == [["notes"]]


def test_pruning_spares_all_that_may_be_wanted(cli, desk, home, monkeypatch):
    keychain, now = Keychain(desk.dirs), time.time()
    with monkeypatch.context() as last_week:
        last_week.setattr(time, "time", lambda: now - 7 * 86400)
        kept = {use: conceal("hunter2", keychain) for use in ("library", "broken", "undo", "project", "removed", "no")}
        keychain.set("oauth-tokens/of-no-server", "{}")
    kept["fresh"] = conceal("hunter2", keychain)
    desk.library.save(Server("s", "run", env={"A": kept["library"]}))
    hold_for_undo(Server("gone", "run", (kept["removed"],)), desk.dirs)
    (home / ".claude.json").write_text(f'{{"mcpServers": {{"a": {{"args": ["{kept["broken"]}"')
    (project := home / "project").mkdir()
    for use, place in (
        ("undo", desk.hosts.files.place("cursor")),
        ("project", desk.hosts.files.place("cursor", project)),
    ):
        place.path.parent.mkdir()
        place.path.write_text(json.dumps({"mcpServers": {"a": {"command": "a", "args": [kept["undo"]]}}}))
        desk.hosts.apply(desk.hosts.plan.register([Server("b", "run")], [place]))
        place.path.write_text(json.dumps({"note": kept[use]}) if use == "project" else "{}")

    listed = cli("secrets")
    assert "deletes the 2 " in listed.stderr and "hunter2" not in listed.stdout and len(keychain.stored()) == 8
    assert "Deleted 2 secrets" in cli("secrets", "--prune").stderr
    assert set(keychain.stored()) == set(kept.values()) - {kept["no"]}

    (desk.dirs.data / "servers.json").write_text("{")
    assert (cli("secrets", "--prune").returncode, len(keychain.stored())) == (4, 6)
