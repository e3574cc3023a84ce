"""The SDK's steps, unchanged, with each failure marked by its step and each secret masked as soon as it is known."""

from collections.abc import Awaitable, Sequence
from urllib.parse import parse_qs, urlsplit

from mcp.client.oauth import (
    Discovery,
    OAuthError,
    OAuthSteps,
    PendingAuthorization,
    RegisteredClient,
    StepContext,
    Tokens,
)

from mcp_desk.traffic.redact import Redactor


class Steps(OAuthSteps):
    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self.address = ""
        """Of the latest authorization page."""

    async def discover(self, ctx: StepContext, /) -> Discovery:
        return await self._step("discovery", super().discover(ctx))

    async def get_client(self, ctx: StepContext, discovery: Discovery, scopes: Sequence[str], /) -> RegisteredClient:
        return await self._step("registration", super().get_client(ctx, discovery, scopes))

    async def start_authorization(
        self,
        ctx: StepContext,
        discovery: Discovery,
        client: RegisteredClient,
        scopes: Sequence[str],
        /,
        **params: str | None,
    ) -> PendingAuthorization:
        starting = super().start_authorization(ctx, discovery, client, scopes, **params)
        pending = await self._step("authorization", starting)
        self._redactor.add([pending.code_verifier])
        self.address = pending.url
        return pending

    async def finish_authorization(
        self, ctx: StepContext, pending: PendingAuthorization, callback_url: str, /, **params: str | None
    ) -> Tokens:
        self._redactor.add(parse_qs(urlsplit(callback_url).query).get("code", []))
        return await self._step("token", super().finish_authorization(ctx, pending, callback_url, **params))

    async def refresh(self, ctx: StepContext, tokens: Tokens, /, **params: str | None) -> Tokens:
        return await self._step("refresh", super().refresh(ctx, tokens, **params))

    async def request_tokens(
        self,
        ctx: StepContext,
        discovery: Discovery,
        client: RegisteredClient | None,
        scopes: Sequence[str],
        /,
        **params: str | None,
    ) -> Tokens:
        return await self._step("token", super().request_tokens(ctx, discovery, client, scopes, **params))

    async def _step[T](self, name: str, work: Awaitable[T]) -> T:
        try:
            result = await work
        except OAuthError as error:
            vars(error)["step"] = name  # the SDK copies an error's attributes, or keeps it as the cause
            raise
        if isinstance(result, Tokens | RegisteredClient):
            self._redactor.add(secrets_in(result))
        return result


def secrets_in(held: Tokens | RegisteredClient) -> list[str]:
    """With such extras as `id_token` and `registration_access_token`."""
    found = [value for name, value in held.extra.items() if name.endswith("_token") and isinstance(value, str)]
    if isinstance(held, RegisteredClient):
        return [*found, held.client_secret or ""]
    return [*found, held.access_token, held.refresh_token or "", *(secrets_in(held.client) if held.client else ())]
