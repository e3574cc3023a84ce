"""Where the SDK keeps what a sign-in gives it. The SDK locks a refresh through `compare_and_set`."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from mcp.client.oauth import InMemoryOAuthStore, OAuthError, StoredTokens, StoreKey

from mcp_desk.base.errors import FileError
from mcp_desk.base.events import Event
from mcp_desk.client.oauth.keys import key_for
from mcp_desk.client.oauth.steps import secrets_in
from mcp_desk.servers.keychain import Keychain
from mcp_desk.traffic.redact import Redactor


class TokenStore:
    """A user's tokens go in the keychain. A sign-in under way, and tokens that cost no browser, stay in memory."""

    def __init__(self, keychain: Keychain, redactor: Redactor, changed: Event[()]) -> None:
        self._keychain, self._redactor, self._changed = keychain, redactor, changed
        self._under_way = InMemoryOAuthStore()
        self._granted = InMemoryOAuthStore()
        self._seen: str | None = None

    def forget_granted(self) -> None:
        self._granted = InMemoryOAuthStore()

    def has_tokens(self, url: str) -> bool:
        return self._keychain.has(_key(url))

    async def unlock(self, url: str) -> None:
        await _off_thread(self._keychain.get, _key(url))

    async def prepare_to_keep(self) -> None:
        await _off_thread(self._keychain.unlock)

    async def where(self, url: str) -> str:
        return await _off_thread(self._keychain.where, _key(url))

    async def get(self, key: StoreKey, /) -> str | None:
        if key.kind != "tokens" or key.context is None:
            return await self._memory(key).get(key)
        value = await _off_thread(self._keychain.get, _key(key.context.server_url))
        if value and value != self._seen:  # another process may have renewed them
            self._seen = value
            with suppress(ValueError):  # the SDK judges what it cannot read
                if tokens := StoredTokens.model_validate_json(value).tokens:
                    self._redactor.add(secrets_in(tokens))
        return value

    async def compare_and_set(self, key: StoreKey, expected: str | None, value: str | None, ttl: int | None, /) -> bool:
        if key.kind != "tokens" or key.context is None:
            stored = await self._memory(key).compare_and_set(key, expected, value, ttl)
        else:
            stored = await _off_thread(self._keychain.swap, _key(key.context.server_url), expected, value)
        if stored and key.kind.endswith("tokens"):
            self._changed.emit()
        return stored

    def _memory(self, key: StoreKey) -> InMemoryOAuthStore:
        return self._granted if key.kind == "grant_tokens" else self._under_way


def _key(url: str) -> str:
    return key_for("tokens", url)


async def _off_thread[T](work: Callable[..., T], *args: object) -> T:
    try:
        return await asyncio.to_thread(work, *args)
    except FileError as error:  # the SDK would take any other kind for an outage, and try again for half a minute
        raise OAuthError(error.message, reason="keychain", description=error.detail) from error
