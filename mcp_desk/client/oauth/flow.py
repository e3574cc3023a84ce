"""The SDK's OAuth client for one address, with our store, our browser and the server's options."""

import asyncio
import subprocess
import threading
from dataclasses import replace

import anyio
import httpx2
from mcp.client.oauth import (
    AuthContext,
    AuthorizationRequiredError,
    Challenge,
    OAuthApp,
    OAuthError,
    RegisteredClient,
    ServerSettings,
    UserAuth,
    authorize_in_browser,
    client_credentials,
)

from mcp_desk.base.errors import ServerError
from mcp_desk.client.address import Address
from mcp_desk.client.oauth.keys import client_key
from mcp_desk.client.oauth.sign_in import SignIn, Standing
from mcp_desk.client.oauth.steps import Steps
from mcp_desk.client.oauth.store import TokenStore
from mcp_desk.client.remote import web
from mcp_desk.servers.installation import module_command
from mcp_desk.servers.server import Server

BROWSER_LIMIT = 600


class Flow:
    def __init__(self, owner: SignIn, reached: Server) -> None:
        self.address = reached.url
        self._url = str(web.checked_address(reached))
        self._owner, self._keychain = owner, owner.keychain
        self._store = TokenStore(owner.keychain, owner.redactor, owner.changed)
        self._steps = Steps(owner.redactor)
        self._client: RegisteredClient | None = None
        self._wait: anyio.CancelScope | None = None
        self._one_browser = asyncio.Lock()
        self._app = OAuthApp(
            "MCP Desk",
            store=self._store,
            authorization_handler=self._when_challenged,
            server_settings=self._settings,
            steps=self._steps,
            http_client_factory=self._http_client,
        )

    @property
    def _user(self) -> UserAuth:
        return self._app.auth(self._url, user_id="local")

    async def auth(self) -> UserAuth:
        # The SDK gives its store 10 seconds, which is too short for someone to unlock a keychain.
        await self._store.unlock(self._url)
        # The SDK holds a failure against a client for a while, though the user may just have mended its secret.
        self._store.forget_granted()
        await self._load_client(discover=True)
        return self._user

    async def sign_in(self, more_scopes: str) -> None:
        user = await self.auth()
        if self._owner.server.options.client_credentials:
            await user.refresh()
        else:
            more = Challenge(server_url=self._url, params={"error": "insufficient_scope", "scope": more_scopes})
            await self._in_browser(user, more if more_scopes else None)

    async def sign_out(self) -> str:
        server = self._owner.server
        await self._store.unlock(self._url)
        await self._load_client(discover=False)
        tokens = await self._user.get_tokens()
        had_any = tokens is not None or self._store.has_tokens(self._url)
        revoked = await self._user.delete_tokens()
        if self._client and not self._client.client_secret:
            await asyncio.to_thread(self._keychain.delete, client_key("issuer", server))
        if not had_any:
            return f"You were not signed in to {server.name}."
        if revoked:
            return f"Signed out of {server.name}. Its tokens were revoked and deleted."
        offered = tokens is None or tokens.authorization_server.revocation_endpoint
        why = "the server did not confirm that it revoked them" if offered else "the server has no way to revoke them"
        return f"Signed out of {server.name}. Its tokens were deleted here, but {why}."

    async def standing(self) -> Standing:
        await self._store.unlock(self._url)
        await self._load_client(discover=False)
        as_client = self._owner.server.options.client_credentials
        tokens, status = await self._user.get_tokens(), await self._user.status()
        if tokens is None:
            return Standing()
        return Standing(
            signed_in=status.state == "authorized",
            lapsed=status.state == "expired",
            issuer=tokens.authorization_server.issuer,
            scopes=tokens.scopes,
            expires=tokens.expires_at,
            renews=as_client or bool(tokens.refresh_token),
            kept_in="memory, until MCP Desk quits" if as_client else await self._store.where(self._url),
        )

    def cancel(self) -> None:
        if self._wait:
            self._wait.cancel()

    async def _load_client(self, *, discover: bool) -> None:
        """A client that was registered by hand is tied to the first issuer it meets, and is sent to no other."""
        server = self._owner.server
        if not server.options.client_id:
            self._client = None
            return
        secret = await asyncio.to_thread(self._keychain.get, client_key("secret", server))
        self._owner.redactor.add([secret or ""])
        issuer = await asyncio.to_thread(self._keychain.get, client_key("issuer", server))
        if discover and server.options.client_credentials and not secret:
            raise ServerError(f"{server.name} signs in with client credentials. Enter the secret in its settings.")
        if discover and issuer is None:
            self._client = None
            issuer = (await self._user.discover()).authorization_server.issuer
            await asyncio.to_thread(self._keychain.set, client_key("issuer", server), issuer)
        client_id = server.options.client_id
        self._client = RegisteredClient(issuer=issuer, client_id=client_id, client_secret=secret) if issuer else None

    async def _settings(self, _: AuthContext) -> ServerSettings:
        options = self._owner.server.options
        scopes = options.scopes.split()
        home = f"http://127.0.0.1:{options.callback_port}"
        if self._client is None:
            return ServerSettings(scopes=scopes or None, redirect_uri=home + "/{issuer_hash}/callback")
        # The user has to type this address into a provider's form, so it has no hash in it.
        settings = ServerSettings(
            client=self._client, scopes=scopes or None, redirect_uri=f"{home}/callback", allow_fixed_redirect_uri=True
        )
        return replace(settings, grant=client_credentials, scopes=scopes) if options.client_credentials else settings

    def _http_client(self) -> httpx2.AsyncClient:
        async def note(response: httpx2.Response) -> None:
            request = response.request
            # Discovery is meant to be refused, and to look in several places.
            failed = response.is_error and request.method != "GET" and request.url != self._url
            text = f"Sign-in: {request.method} {web.shown(request.url)}: {web.status_of(response)}"
            self._owner.requested.emit(self._owner.redactor.text(text), failed)

        headers = {"User-Agent": web.USER_AGENT}
        return httpx2.AsyncClient(headers=headers, transport=web.Routes(), event_hooks={"response": [note]})

    async def _when_challenged(self, user: UserAuth, challenge: Challenge | None) -> None:
        if self._owner.interactive:
            await self._in_browser(user, challenge)
            return
        failure = (await user.status()).failure
        more = challenge is not None and challenge.insufficient_scope
        raise AuthorizationRequiredError(
            reason="insufficient_scope" if more else "no_tokens",
            description=" ".join(challenge.scopes) if challenge and more else failure.message if failure else None,
        )

    async def _in_browser(self, user: UserAuth, challenge: Challenge | None) -> None:
        before = await user.get_tokens()
        async with self._one_browser:
            if await user.get_tokens() != before:  # the user was in the browser already, and has finished
                return
            await self._store.prepare_to_keep()
            try:
                with anyio.CancelScope() as self._wait:
                    await authorize_in_browser(user, challenge, open_url=self._open, timeout=BROWSER_LIMIT)
                    return
                raise OAuthError(reason="cancelled")
            finally:
                self._wait = None
                self._owner.address = ""
                self._owner.changed.emit()

    async def _open(self, start: str) -> None:
        """`start` is on the loopback port and redirects, so no text of a server's reaches a command line."""
        address = Address.of(self._steps.address)
        if not address.host:
            raise OAuthError(address.warning, reason="unsafe_url")
        self._owner.address = address.text
        self._owner.changed.emit()
        threading.Thread(target=_open_browser, args=(start,), daemon=True).start()


def _open_browser(address: str) -> None:
    """In a process of its own: a browser may print to our stdout, read our stdin, or not return until it closes."""
    nowhere = subprocess.DEVNULL
    subprocess.run(
        module_command("webbrowser", address),
        stdin=nowhere,
        stdout=nowhere,
        stderr=nowhere,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
