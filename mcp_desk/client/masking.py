"""A result as it may be shown: with any known secret that the server repeats in it masked."""

import asyncio
import re
from functools import lru_cache

from mcp_desk.base import exact_json
from mcp_desk.base.exact_json import Json, JsonObject
from mcp_desk.base.json_values import heavier
from mcp_desk.client.offers import Offer
from mcp_desk.traffic.redact import Redactor

_QUICK = 100_000
# Narrower than for a server's settings: among arguments, a plain "key" or "token" is mostly an ID or a page's cursor.
_NAMES = r"pass(?:word|wd|phrase)|(?:api|secret|private)[_-]?key|(?:api|auth|access|refresh|bearer)[_-]?token|secret"
_NAME = re.compile(rf"(?:{_NAMES})\Z", re.IGNORECASE)
_MARK = re.compile(rf"""(?:{_NAMES}|'writeOnly)['"]""", re.IGNORECASE)


@lru_cache(16)  # each call asks, and then its history
def marks_secrets(offer: Offer) -> bool:
    """A quick first look: most schemas mark nothing, and arguments can have a great many parts."""
    return bool(_MARK.search(repr(offer.schema)))


def is_secret_field(name: str, schema: JsonObject) -> bool:
    return schema.get("format") == "password" or bool(schema.get("writeOnly") or _NAME.search(name))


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
