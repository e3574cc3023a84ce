"""Keeping tools from a host: they are taken out of lists, and calls to them are refused."""

from collections.abc import Callable, Collection
from io import BytesIO
from typing import Any

from mcp_desk.base.json_values import dig
from mcp_desk.launcher.messages import change_items, error, place_of, rewrite

_INVALID_PARAMS = -32602  # what the protocol has for an unknown tool


def without_calls(block: bytes, hidden: Collection[str]) -> tuple[bytes, bytes]:
    """What is left of the host's lines for the server, and the answers to the rest."""
    refusals: list[bytes] = []

    def change(message: Any, text: str) -> str | None:
        if dig(message, "method") != "tools/call" or not _is_hidden(dig(message, "params"), hidden):
            return text
        if "id" in message:
            refusals.append(error(message["id"], _INVALID_PARAMS, f"Unknown tool: {message['params']['name']}"))
        return None

    kept, answers = [], []
    for raw in BytesIO(block):
        kept.append(rewrite(raw, change))
        if refusals and raw.lstrip().startswith(b"["):
            answers.append(b"[%s]\n" % b",".join(map(bytes.strip, refusals)))
        else:
            answers += refusals
        refusals.clear()
    return b"".join(kept), b"".join(answers)


def without_listings(block: bytes, hidden: Collection[str], method_of: Callable[[Any], str | None]) -> bytes:
    """`method_of` tells what the host asked under an id, if it still waits."""

    def change(message: Any, text: str) -> str:
        listing = isinstance(dig(message, "result", "tools"), list)
        if not listing or method_of(message.get("id")) not in ("tools/list", None):
            return text
        at = place_of(text, "result", "tools")
        return change_items(text, at, lambda tool, text: None if _is_hidden(tool, hidden) else text)

    return b"".join(rewrite(raw, change) if b'"tools"' in raw else raw for raw in BytesIO(block))


def _is_hidden(named: Any, hidden: Collection[str]) -> bool:
    return isinstance(name := dig(named, "name"), str) and name in hidden
