import asyncio
import json
import socket
import threading
import time
from dataclasses import replace
from urllib.parse import urlsplit

import pytest

from mcp_desk.base.errors import ServerError, UsageError
from mcp_desk.client.oauth.keys import store_client_secret
from mcp_desk.client.oauth.sign_in import SignIn, SignInOutage
from mcp_desk.traffic.redact import MASK, Redactor
from tests.fixture_servers import browser
from tests.fixture_servers.guarded import Guarded
from tests.servers.keyrings import has_client_secret
from tests.support import until

SECRET = "s3cret/of+the client"


@pytest.fixture
def sign_in(dirs, guarded):
    return lambda server=None, **options: SignIn(server or guarded.entry(**options), dirs, Redactor([]))


@pytest.fixture
def visit(desk, guarded):
    """Connects and disconnects, as one run of the app does."""

    async def visit(server=None, interactive=True):
        connection = desk.connect(server or guarded.entry())
        connection.sign_in.interactive = interactive
        connection.start()
        try:
            await connection.session()
        finally:
            await connection.stop()
        return connection

    return visit


async def failure(work):
    with pytest.raises(ServerError) as raised:
        await work
    return raised.value


async def expired(sign_in):
    expires = (await sign_in.standing()).expires
    await until(lambda: time.time() > expires)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return taken.getsockname()[1]


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


async def test_the_browser_opens_once_and_a_rename_keeps_the_tokens(guarded, visit, sign_in):
    await visit()
    await visit(guarded.entry("renamed"))
    assert guarded.grants() == ["authorization_code"]
    standing = await sign_in().standing()
    assert (standing.signed_in, standing.scopes, standing.issuer) == (True, ("notes:read",), guarded.root)
    assert standing.expires == pytest.approx(time.time() + 3600, abs=60)
    assert "secrets.json" in standing.kept_in


async def test_tokens_go_to_no_other_address(guarded, visit):
    await visit()
    with Guarded() as other:
        await failure(visit(other.entry(), interactive=False))
    assert {authorization for *_, authorization in other.requests} == {None}


async def test_the_resource_is_sent_as_published_with_no_slash_added(guarded, visit):
    guarded.resource = guarded.root
    await visit()
    assert [guarded.asked(word)[0]["resource"] for word in ("go", "token")] == [guarded.root] * 2


async def test_an_endpoint_keeps_its_own_query(guarded, visit):
    guarded.metadata["authorization_endpoint"] = f"{guarded.root}/o/go?tenant=t1"
    await visit()
    assert guarded.asked("go")[0]["tenant"] == "t1"


async def test_an_issuer_with_a_path_keeps_its_endpoints(guarded, visit):
    guarded.realm = "/realm"
    await visit()
    assert {"/realm/o/register", "/realm/o/go", "/realm/o/token"} <= {path for path, *_ in guarded.requests}


async def test_after_a_restart_an_expired_token_is_refreshed_with_no_browser(guarded, visit, sign_in):
    guarded.lifetime = 0.3
    await sign_in().sign_in()
    await expired(sign_in())
    guarded.lifetime = 3600
    guarded.requests.clear()
    await visit()
    assert guarded.requests[0][1]["grant_type"] == "refresh_token"
    assert guarded.asked("go") == []


async def test_the_window_and_the_command_line_share_one_refresh(guarded, visit, sign_in, cli, desk):
    desk.save(guarded.entry())
    guarded.lifetime = 0.3
    await sign_in().sign_in()
    await expired(sign_in())
    guarded.lifetime = 3600
    refreshing, go_on = threading.Event(), threading.Event()
    guarded.before_refresh = lambda: (refreshing.set(), go_on.wait(20))
    command = asyncio.create_task(asyncio.to_thread(cli, "tools", "--server", "notes"))
    await until(refreshing.is_set)
    window = asyncio.create_task(visit())
    assert (await asyncio.wait([window], timeout=0.5))[1] == {window}
    go_on.set()
    await window
    assert "whoami" in (await command).stdout
    assert guarded.grants() == ["authorization_code", "refresh_token"]


async def test_a_refused_refresh_is_named_and_then_the_browser_mends_it(guarded, visit):
    await visit()
    guarded.access.clear()
    guarded.refresh.clear()
    error = await failure(visit(interactive=False))
    assert "refresh step" in error.message and "mcp-desk login" in error.message and "invalid_grant" in error.detail
    await visit()
    assert len(guarded.asked("go")) == 2


async def test_an_outage_during_a_refresh_keeps_the_tokens(guarded, visit, sign_in):
    await visit()
    guarded.access.clear()
    guarded.refusals["token"] = 503, {"error_description": "Back at noon"}
    error = await failure(visit())
    assert isinstance(error, SignInOutage) and "refresh step" in error.message and error.detail == "Back at noon"
    assert (await sign_in().standing()).signed_in
    assert len(guarded.asked("go")) == 1


async def test_a_call_that_needs_more_scopes_asks_for_old_and_new(guarded, connect, use):
    call = await use(connect(server=guarded.entry()), "erase")
    assert call.error is None
    assert [fields["scope"] for fields in guarded.asked("go")] == ["notes:read", "notes:read notes:write"]


@pytest.mark.parametrize(
    ("word", "step"),
    [("oauth-authorization-server", "discovery"), ("register", "registration"), ("token", "token")],
)
@pytest.mark.parametrize("status", [400, 503])
async def test_a_failure_names_its_step(guarded, visit, word, step, status):
    guarded.refusals[word] = status, {"error": "not_today", "error_description": "Closed for stocktaking"}
    error = await failure(visit())
    assert f"failed at the {step} step" in error.message
    assert "Closed for stocktaking" in error.detail or (step, status) == ("discovery", 400)


async def test_a_denial_has_the_servers_words_and_frees_the_port(guarded, visit):
    guarded.user, port = "denies", free_port()
    error = await failure(visit(guarded.entry(callback_port=port)))
    assert "authorization step" in error.message and "Your admin has not approved" in error.detail
    assert urlsplit(guarded.asked("go")[0]["redirect_uri"]).port == port
    assert not listening(port)
    assert len(guarded.asked("go")) == 1


@pytest.mark.parametrize("how", ["cancel", "stop"])
async def test_giving_up_on_the_browser_frees_the_port(guarded, connect, how):
    guarded.user, port = "dawdles", free_port()
    connection = connect(server=guarded.entry(callback_port=port))
    await until(lambda: guarded.asked("go"))
    assert connection.sign_in.waiting and listening(port)
    if how == "cancel":
        connection.sign_in.cancel()
        assert "cancelled" in (await failure(connection.session())).message
    await connection.stop()
    assert not connection.sign_in.waiting and not listening(port)


async def test_the_copied_address_works_in_another_browser(guarded, connect):
    guarded.user = "dawdles"
    connection = connect(server=guarded.entry())
    await until(lambda: guarded.asked("go"))
    guarded.user = "allows"
    await asyncio.to_thread(browser.visit, connection.sign_in.address)
    await connection.session()
    assert guarded.grants() == ["authorization_code"]


async def test_a_callback_port_in_use_is_named(sign_in):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        error = await failure(sign_in(callback_port=taken.getsockname()[1]).sign_in())
    assert "callback port" in error.message


async def test_only_a_web_address_is_opened(guarded, sign_in, home):
    guarded.metadata["authorization_endpoint"] = (home / "page.html").as_uri()
    signing_in, shown = sign_in(), []
    signing_in.changed.listen(lambda: shown.append(signing_in.address))
    assert "http or https" in (await failure(signing_in.sign_in())).message
    assert not any(shown)


async def test_with_no_registration_the_message_says_what_to_register(guarded, visit):
    guarded.metadata["registration_endpoint"] = None
    error = await failure(visit(guarded.entry(callback_port=(port := free_port()))))
    assert "registration step" in error.message and f"http://127.0.0.1:{port}/callback" in error.message


async def test_a_server_that_wants_an_api_key_is_not_taken_for_oauth(guarded, visit):
    guarded.refusals = {"mcp": (401, {}), "oauth-protected-resource": (404, {})}
    guarded.realm = "/nowhere"
    assert "does not seem to offer OAuth" in (await failure(visit())).message


async def test_a_client_registered_by_hand_goes_only_to_its_first_issuer(guarded, visit, dirs, sign_in):
    server = guarded.entry(client_id="by-hand", callback_port=free_port(), scopes="mine")
    assert not has_client_secret(dirs, server)
    store_client_secret(dirs, server, f"{SECRET}\n")
    assert has_client_secret(dirs, replace(server, name="renamed"))
    assert not has_client_secret(dirs, replace(server, url=f"{guarded.root}/other"))
    await visit(server)
    asked = guarded.asked("go")[0]
    assert (asked["scope"], urlsplit(asked["redirect_uri"]).path) == ("mine", "/callback")
    assert guarded.asked("register") == []

    await sign_in(server).sign_out()
    guarded.realm = "/moved"
    assert "no longer names" in (await failure(visit(server))).message
    assert len(guarded.asked("token")) == 1
    store_client_secret(dirs, server, SECRET)
    await visit(server)


async def test_client_credentials_need_no_browser_and_a_mended_secret_works_at_once(guarded, connect, dirs):
    server = guarded.entry(client_id="by-hand", client_credentials=True, scopes="notes:read")
    connection = connect(server=server)
    assert "Enter the secret" in (await failure(connection.session())).message
    store_client_secret(dirs, server, "mistyped")
    await connection.restart()
    error = await failure(connection.session())
    assert "token step" in error.message and "client ID and secret" in error.message
    store_client_secret(dirs, server, SECRET)
    await connection.restart()
    await connection.session()
    assert set(guarded.grants()) == {"client_credentials"} and guarded.asked("go") == []
    assert connection.redactor.text(SECRET) == MASK


@pytest.mark.parametrize(
    ("metadata", "refusals", "words"),
    [
        ({}, {}, "revoked and deleted"),
        ({"revocation_endpoint": None}, {}, "no way to revoke"),
        ({}, {"revoke": (503, {})}, "did not confirm"),
    ],
)
async def test_signing_out_deletes_the_tokens_and_says_if_they_were_revoked(
    guarded, sign_in, dirs, metadata, refusals, words
):
    guarded.metadata, guarded.refusals = metadata, refusals
    await sign_in().sign_in()
    assert words in await sign_in().sign_out()
    assert bool(guarded.refresh) == (words != "revoked and deleted")
    assert json.loads((dirs.data / "secrets.json").read_text())["secrets"] == {}
    assert "not signed in" in await sign_in().sign_out()


async def test_every_secret_is_masked_in_this_run_and_the_next(guarded, visit, logged):
    first = await visit()
    assert {first.redactor.text(each) for each in guarded.issued} == {MASK}
    second = await visit()
    assert {second.redactor.text(each) for each in guarded.issued if not each.startswith("code")} == {MASK}
    guarded.access.clear()
    guarded.refusals["token"] = 503, {"error_description": f"Cannot look up {guarded.issued[-1]}"}
    assert (await failure(visit())).detail == f"Cannot look up {MASK}"
    log = json.dumps(await logged())
    assert "initialize" in log and not any(each in log for each in guarded.issued)


async def test_a_locked_keychain_fails_before_the_browser_opens(guarded, visit, monkeypatch, dirs):
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "tests.servers.keyrings.Locked")
    assert "locked" in (await failure(visit())).message
    assert guarded.asked("go") == [] and not (dirs.data / "secrets.json").exists()


async def test_a_servers_own_authorization_header_turns_it_off(guarded, sign_in):
    own = sign_in(replace(guarded.entry(), headers={"authorization": "Bearer mine"}))
    assert await own.auth() is None
    with pytest.raises(UsageError, match="Authorization header"):
        await own.sign_in()
