"""A result as it may be shown: with any known secret that the server repeats in it masked."""

import asyncio
from functools import lru_cache

from mcp_desk.base import exact_json
from mcp_desk.base.exact_json import Json, JsonObject
from mcp_desk.base.json_values import heavier
from mcp_desk.client.offers import Offer
from mcp_desk.forms.secrecy import may_hold_secrets
from mcp_desk.traffic.redact import Redactor

_QUICK = 100_000


@lru_cache(16)  # each call asks, and then its history
def marks_secrets(offer: Offer) -> bool:
    return may_hold_secrets(offer.schema)


async def masked_result(result: JsonObject, redactor: Redactor) -> JsonObject | None:
    """None if it holds no secret."""
    if not redactor.secrets:
        return None
    if heavier(result, _QUICK):
        return await asyncio.to_thread(_masked, result, redactor)
    return _masked(result, redactor)


def _masked(result: JsonObject, redactor: Redactor) -> JsonObject | None:
    """It looks before it masks, since writing a large result out again is slow."""
    spellings = redactor.spellings()
    waiting: list[Json] = [result]
    while waiting:
        item = waiting.pop()
        if isinstance(item, dict):
            waiting += [*item, *item.values()]
        elif isinstance(item, list):
            waiting += item
        elif any(map(str(item).__contains__, spellings)):
            masked: JsonObject = exact_json.loads(redactor.text(exact_json.dumps(result)), lambda: None)
            return masked
    return None
