"""Signing in to a remote server with OAuth. The SDK is loaded only when it is needed."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from importlib import import_module

lazy import httpx2

from mcp_desk.base.dirs import Dirs
from mcp_desk.base.errors import DeskError, ServerError, UsageError
from mcp_desk.base.events import Event
from mcp_desk.client.launching import reachable
from mcp_desk.client.protocol import sdk
from mcp_desk.servers.keychain import Keychain
from mcp_desk.servers.server import Server
from mcp_desk.traffic.redact import Redactor
lazy from mcp_desk.client.oauth.failures import explain
lazy from mcp_desk.client.oauth.flow import Flow


class SignInOutage(ServerError):
    """The authorization server could not be reached. Trying again later may work, and the tokens are kept."""


@dataclass(frozen=True)
class Standing:
    """What the stored tokens say. The server may have revoked them since."""

    signed_in: bool = False
    lapsed: bool = False
    """There are tokens, but they have expired and cannot be renewed."""
    issuer: str = ""
    scopes: tuple[str, ...] = ()
    expires: float | None = None
    """Of the access token, in seconds since 1970."""
    renews: bool = False
    kept_in: str = ""


class SignIn:
    def __init__(self, server: Server, dirs: Dirs, redactor: Redactor) -> None:
        self.server = server
        self.dirs, self.redactor = dirs, redactor
        self.keychain = Keychain(dirs)
        self.interactive = True
        """Whether a request that needs a sign-in opens the browser. If not, it fails at once."""
        self.address = ""
        """The page that the user is signing in at, while they are."""
        self.changed: Event[()] = Event()
        """The wait for the browser began or ended, or the tokens changed."""
        self.requested: Event[str, bool] = Event()
        """A line about one of the sign-in's own HTTP requests, with no secret in it, and whether it failed."""
        self._flow: Flow | None = None

    @property
    def waiting(self) -> bool:
        return bool(self.address)

    @property
    def applies(self) -> bool:
        """False for a local server, and for one whose own headers say who is calling."""
        return self.server.remote and "authorization" not in (name.strip().lower() for name in self.server.headers)

    async def auth(self) -> httpx2.Auth | None:
        """For one run of the connection."""
        if not self.applies:
            return None
        async with self._using() as flow:
            return await flow.auth()

    async def sign_in(self, more_scopes: str = "") -> None:
        """Now, even if there are tokens already. They stay if this fails."""
        self._check_remote()
        if not self.applies:
            raise UsageError(f"{self.server.name} has an Authorization header. Remove it to sign in with OAuth.")
        async with self._using() as flow:
            await flow.sign_in(more_scopes)

    async def sign_out(self) -> str:
        """Delete the tokens, revoke them where that is offered, and say what happened."""
        self._check_remote()
        self.cancel()
        async with self._using() as flow:
            return self.redactor.text(await flow.sign_out())

    async def standing(self) -> Standing:
        async with self._using() as flow:
            return await flow.standing()

    def cancel(self) -> None:
        """Stop waiting for the browser. What needed the sign-in fails."""
        if self._flow:
            self._flow.cancel()

    def explain(self, error: BaseException) -> ServerError | None:
        """None if the error is not about signing in."""
        if self._flow is None:
            return None
        if found := explain(error, self.server, self.dirs):
            found.message, found.detail = self.redactor.text(found.message), self.redactor.text(found.detail)
        return found

    def _check_remote(self) -> None:
        if not self.server.remote:
            raise UsageError(f"{self.server.name} runs on this computer. Only remote servers have a sign-in.")

    @asynccontextmanager
    async def _using(self) -> AsyncIterator[Flow]:
        if self._flow is None:
            await sdk.loaded(remote=True)
            await asyncio.to_thread(import_module, "mcp_desk.client.oauth.flow")
        reached = await reachable(Server(self.server.name, url=self.server.url), self.dirs, self.redactor)
        if self._flow is None or self._flow.address != reached.url:  # a secret in it may have been replaced
            self._flow = Flow(self, reached)
        try:
            yield self._flow
        except DeskError:
            raise
        except Exception as error:
            if explained := self.explain(error):
                raise explained from None
            raise
