"""Reading a result as it was sent. Any part may be malformed; such a part is kept as it is, and says what is wrong."""

import binascii
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Literal

from mcp_desk.base import exact_json
from mcp_desk.base.errors import DeskError
from mcp_desk.base.exact_json import Json, JsonObject
from mcp_desk.base.json_values import text_at
from mcp_desk.base.wording import count, one_line, size

Kind = Literal["text", "image", "audio", "blob", "link", "json"]

_PARTS = {"tools/call": "content", "resources/read": "contents", "prompts/get": "messages"}
_NEEDED = {
    "text": ("text",),
    "image": ("data", "mimeType"),
    "audio": ("data", "mimeType"),
    "resource_link": ("uri", "name"),
    "tool_use": ("name", "id"),
    "tool_result": ("toolUseId",),
    "resource": (),
}
_ROLES = ("user", "assistant")
_BASE64 = re.compile(r"[A-Za-z0-9+/\r\n]*+={0,2}[\r\n]*")
_CHECKED = 65_536
_DECODED_AT_ONCE = 1 << 20
_MOST_FLAWS = 10


@dataclass(frozen=True, slots=True)
class Block:
    kind: Kind
    body: Json
    """Text; base64 for an image, audio or blob; a link's description; or for "json" a value as it was sent."""
    mime: str = ""
    uri: str = ""
    name: str = ""
    role: str = ""
    """Set on the first block of each message."""
    notes: tuple[str, ...] = ()
    """Annotations, in words."""
    flaw: str = ""

    @property
    def binary(self) -> bool:
        return self.kind in ("image", "audio", "blob")

    def facts(self) -> list[str]:
        """What is known of it beside its body, each on one line."""
        octets = size(len(self.body) * 3 // 4 - self.body[-2:].count("=")) if self.binary else ""
        return [one_line(fact) for fact in (self.name, self.uri, self.mime, octets, *self.notes) if fact]

    def decoded(self) -> bytes:
        """The bytes of a binary block, decoded in steps so that other threads keep running."""
        parts, rest = [], ""
        try:
            for start in range(0, len(self.body), _DECODED_AT_ONCE):
                rest += self.body[start : start + _DECODED_AT_ONCE].replace("\n", "").replace("\r", "")
                whole = len(rest) // 4 * 4
                parts.append(binascii.a2b_base64(rest[:whole], strict_mode=True))
                rest = rest[whole:]
            return b"".join([*parts, binascii.a2b_base64(rest + "=" * (-len(rest) % 4), strict_mode=True)])
        except ValueError as error:
            raise DeskError(f"The data is not valid base64 ({error}). The Raw view shows it as sent.") from None


def parts_of(result: Json) -> Json:
    """The member that holds a result's blocks or messages, or None."""
    return result[key] if (key := _key_of(result)) else None


def blocks(result: Json) -> list[Block]:
    """The blocks of a tool's result, a resource, a prompt, or a sampling request or reply."""
    if not isinstance(result, dict):
        return [_not_an_object(result, "The result")]
    key = _key_of(result)
    found = list(_message(result, "") if "role" in result else _parts(result, key) if key else ())
    if isinstance(system := result.get("systemPrompt"), str):
        found.insert(0, Block("text", system, role="system"))
    if not found and result.get("structuredContent") is not None:
        return [Block("json", result["structuredContent"], name="structuredContent")]
    return found if found or key or not result else [Block("json", result)]


def as_text(result: Json) -> str:
    """Text blocks exactly as sent, and a line for each other block."""
    return text_of(blocks(result), lambda value: exact_json.dumps(value, indent=2))


def text_of(found: Sequence[Block], lay_out: Callable[[Json], str]) -> str:
    lines: list[str] = []
    for block in found:
        if block.role:
            lines += [""] * bool(lines) + [f"{one_line(block.role)}:"]
        if block.kind == "text":
            lines.append(block.body)
        elif block.kind == "json":
            lines += [f"[{block.name}]"] * bool(block.name and len(found) > 1) + [lay_out(block.body)]
        else:
            lines.append(f"[{block.kind}: {', '.join(block.facts())}]")
    return "\n".join(lines)


def flaws(method: str, result: Json) -> list[str]:
    """Where a result breaks the shape that every revision of the protocol asks for."""
    if not isinstance(result, dict):
        return [blocks(result)[0].flaw]
    if not (key := _PARTS.get(method)) or result.get("resultType", "complete") != "complete":
        return []
    found = [block.flaw for block in _parts(result, key) if block.flaw] if key in result else [f"{key} is missing."]
    if key == "messages" and isinstance(result.get(key), list):  # only a sampling message may hold several blocks
        found += [
            f"messages[{index}].content is an array, not an object."
            for index, message in enumerate(result[key])
            if isinstance(message, dict) and isinstance(message.get("content"), list)
        ]
    if not isinstance(result.get("isError", False), bool):
        found.insert(0, f"isError is {_sort_of(result['isError'])}, not true or false.")
    more = len(found) - _MOST_FLAWS
    return found if more <= 0 else [*found[:_MOST_FLAWS], f"And {count(more, 'more block')} with flaws."]


def _key_of(result: Json) -> str:
    return next((key for key in _PARTS.values() if key in result), "") if isinstance(result, dict) else ""


def _parts(holder: JsonObject, key: str, within: str = "") -> Iterator[Block]:
    parts = holder.get(key)
    if not isinstance(parts, list):
        yield Block("json", parts, flaw=f"{within}{key} is {_sort_of(parts)}, not an array.")
        return
    for index, part in enumerate(parts):
        where = f"{within}{key}[{index}]"
        if not isinstance(part, dict):
            yield _not_an_object(part, where)
        elif key == "contents":
            yield _resource(part, where)
        elif key == "messages":
            yield from _message(part, f"{where}.")
        else:
            yield from _content(part, where, nested=bool(within))


def _message(message: JsonObject, within: str) -> Iterator[Block]:
    content, role = message.get("content"), message.get("role")
    if isinstance(content, list):
        first, *rest = [
            block for index, part in enumerate(content) for block in _content(part, f"{within}content[{index}]")
        ] or [Block("text", "")]
    else:
        first, *rest = _content(content, f"{within}content")
    flaw = "" if role in _ROLES else f'{within}role is not "user" or "assistant".'
    role = role if isinstance(role, str) and role else "no role"
    yield replace(first, role=role, flaw=f"{flaw} {first.flaw}".strip())
    yield from rest


def _content(part: Json, where: str, *, nested: bool = False) -> Iterator[Block]:
    if not isinstance(part, dict):
        yield _not_an_object(part, where)
        return
    kind = text_at(part, "type")
    if kind not in _NEEDED or (nested and kind == "tool_result"):
        flaw = _lacking(part, where, "type") or f'{where} has the unexpected type "{one_line(kind, 40)}".'
        yield Block("json", part, flaw=flaw)
        return
    flaw, needed = _lacking(part, where, *_NEEDED[kind]), _NEEDED[kind]
    if needed and not isinstance(part.get(needed[0]), str):
        yield Block("json", part, flaw=flaw)
        return
    if kind == "tool_use":
        yield Block("json", part.get("input"), name=one_line(f"call {part['name']}, {text_at(part, 'id')}"), flaw=flaw)
        return
    if kind == "tool_result":
        name = one_line(f"{'error from' if part.get('isError') is True else 'result of'} {part['toolUseId']}")
        first, *rest = list(_parts(part, "content", f"{where}.")) or [Block("json", part.get("structuredContent"))]
        yield from (replace(first, notes=(name, *first.notes)), *rest)
        return
    if kind == "text":
        block = Block("text", part["text"])
    elif kind == "resource":
        block = _resource(part.get("resource"), f"{where}.resource")
    elif kind == "resource_link":
        name, octets = text_at(part, "title") or text_at(part, "name"), part.get("size")
        sized = (size(octets),) if type(octets) is int and 0 <= octets < 2**63 else ()
        block = Block("link", text_at(part, "description"), text_at(part, "mimeType"), part["uri"], name, notes=sized)
    else:
        block = _binary("image" if kind == "image" else "audio", part, "data", where)
    if flaw or "annotations" in part:
        notes, wrong = _annotations(part.get("annotations", {}), f"{where}.annotations")
        block = replace(block, notes=block.notes + notes, flaw=block.flaw or flaw or wrong)
    yield block


def _resource(part: Json, where: str) -> Block:
    if not isinstance(part, dict):
        return _not_an_object(part, where)
    mime, flaw = text_at(part, "mimeType"), _lacking(part, where, "uri")
    if isinstance(part.get("text"), str):
        return Block("text", part["text"], mime, text_at(part, "uri"), flaw=flaw)
    if not isinstance(part.get("blob"), str):
        return Block("json", part, flaw=f"{where} has neither text nor blob as a string.")
    family = mime.lower().partition("/")[0]
    block = _binary("image" if family == "image" else "audio" if family == "audio" else "blob", part, "blob", where)
    return replace(block, flaw=block.flaw or flaw)


def _binary(kind: Kind, part: JsonObject, key: str, where: str) -> Block:
    data = part[key]
    if _BASE64.fullmatch(data, 0, _CHECKED):  # the rest is checked when it is decoded
        return Block(kind, data, text_at(part, "mimeType"), text_at(part, "uri"))
    hint = ": leave out the data: prefix" if data.startswith("data:") else ""
    return Block("json", part, flaw=f"{where}.{key} is not base64{hint}.")


def _annotations(given: Json, where: str) -> tuple[tuple[str, ...], str]:
    if not isinstance(given, dict):
        return (), f"{where} is {_sort_of(given)}, not an object."
    notes, flaw = [], ""
    audience, priority = given.get("audience", []), given.get("priority", 0)
    if not isinstance(audience, list) or any(role not in _ROLES for role in audience):
        flaw = f'{where}.audience is not an array of "user" and "assistant".'
    elif audience:
        notes.append(f"for {' and '.join(dict.fromkeys(audience))}")
    if type(priority) not in (int, float, Decimal) or not 0 <= priority <= 1:
        flaw = f"{where}.priority is not a number from 0 to 1."
    elif "priority" in given:
        notes.append(f"priority {priority}")
    if modified := text_at(given, "lastModified"):
        notes.append(f"modified {modified}")
    return tuple(notes), flaw


def _not_an_object(part: Json, where: str) -> Block:
    return Block("json", part, flaw=f"{where} is {_sort_of(part)}, not an object.")


def _lacking(part: JsonObject, where: str, *keys: str) -> str:
    for key in keys:
        if not isinstance(part.get(key), str):
            return f"{where}.{key} is {f'{_sort_of(part[key])}, not a string' if key in part else 'missing'}."
    return ""


def _sort_of(value: Json) -> str:
    sorts = {type(None): "null", bool: "a boolean", str: "a string", list: "an array", dict: "an object"}
    return sorts.get(type(value), "a number")
