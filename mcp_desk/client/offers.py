"""What a server offers: tools, resources and prompts, each judged on its own so that one flaw hides nothing else."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal
lazy from difflib import get_close_matches

lazy from uritemplate import URITemplate, expand

from mcp_desk.base import exact_json
from mcp_desk.base.errors import UsageError
from mcp_desk.base.exact_json import Json, JsonObject
from mcp_desk.base.json_values import SHALLOW, heavier, object_at, pruned, text_at
from mcp_desk.base.wording import one_line
from mcp_desk.client.errors import ProtocolError
from mcp_desk.forms.secrecy import secret_defaults
from mcp_desk.toolbox.command import LEFT_OUT
from mcp_desk.traffic.redact import MASK

Shelf = Literal["tools", "resources", "prompts"]
"""Also the name of the capability. The resources shelf holds templates too."""
Kind = Literal["tool", "resource", "template", "prompt"]

SHELVES: dict[Shelf, tuple[Kind, ...]] = {
    "tools": ("tool",),
    "resources": ("resource", "template"),
    "prompts": ("prompt",),
}
MAX_OFFERS = 50_000
_MAX_EMPTY_PAGES = 100
_METHOD_NOT_FOUND = -32601


@dataclass(frozen=True)
class _Wire:
    list_method: str
    list_key: str
    identity: str
    use_method: str


_WIRE: dict[Kind, _Wire] = {
    "tool": _Wire("tools/list", "tools", "name", "tools/call"),
    "resource": _Wire("resources/list", "resources", "uri", "resources/read"),
    "template": _Wire("resources/templates/list", "resourceTemplates", "uriTemplate", "resources/read"),
    "prompt": _Wire("prompts/list", "prompts", "name", "prompts/get"),
}


class Offer:
    def __init__(self, kind: Kind, sent: Json, mask: Callable[[str], str] = str) -> None:
        """`mask` is for the words that are only shown. What a request is made from stays as it was sent."""
        self.kind = kind
        self.sent = sent
        self.key = text_at(sent, _WIRE[kind].identity)
        """What a request names it by: a name, a URI or a URI template."""
        self.name = text_at(sent, "name") or self.key or "(no name)"
        self._mask = mask

    @classmethod
    def unlisted(cls, kind: Kind, key: str) -> Offer:
        return cls(kind, {_WIRE[kind].identity: key})

    @property
    def method(self) -> str:
        return _WIRE[self.kind].use_method

    @cached_property
    def description(self) -> str:
        return self._mask(text_at(self.sent, "description"))

    @cached_property
    def title(self) -> str:
        return self._mask(text_at(self.sent, "title") or text_at(self.field("annotations"), "title"))

    @property
    def summary(self) -> str:
        """Its line in a list."""
        return self.description or self.title or (self._mask(self.key) if self.key != self.name else "")

    @cached_property
    def masked(self) -> Json:
        """As it was sent, but for secrets and for what is nested too deeply."""
        sent = pruned(self.sent) if heavier(self.sent, SHALLOW) else self.sent
        text = exact_json.dumps(sent)
        if (masked := self._mask(text)) == text and not any(secret_defaults(object_at(sent, "inputSchema"))):
            return sent
        copy = exact_json.loads(masked)
        for schema in secret_defaults(object_at(copy, "inputSchema")):
            schema["default"] = MASK
        return copy

    def field(self, key: str) -> Json:
        return self.sent.get(key) if isinstance(self.sent, dict) else None

    @property
    def traits(self) -> list[str]:
        """What a tool itself declares. The protocol's defaults for hints that are left out are not shown."""
        hints = self.field("annotations")
        words = {"readOnlyHint": "read-only", "destructiveHint": "destructive", "idempotentHint": "idempotent"}
        declared = [word for hint, word in words.items() if isinstance(hints, dict) and hints.get(hint) is True]
        return [word for word in declared if not (word == "destructive" and "read-only" in declared)]

    @property
    def needs_task(self) -> bool:
        return text_at(self.field("execution"), "taskSupport") == "required"

    @property
    def flaw(self) -> str:
        if not self.key:
            return f"The server sent this {self.kind} without a “{_WIRE[self.kind].identity}”, so it cannot be used."
        if self.kind == "tool" and not isinstance(self.field("inputSchema"), dict):
            return "The server sent this tool without an inputSchema object. Most hosts refuse such a tool."
        return ""

    @cached_property
    def schema(self) -> Json:
        """Of its arguments. A prompt's and a template's are made up from what they list."""
        if self.kind == "tool":
            return self.field("inputSchema")
        listed = self.field("arguments") if self.kind == "prompt" else self._variables()
        arguments = [each for each in listed if text_at(each, "name")] if isinstance(listed, list) else []
        return {
            "type": "object",
            "properties": {
                each["name"]: {"type": "string"} | {key: each[key] for key in ("description",) if text_at(each, key)}
                for each in arguments
            },
            "required": [each["name"] for each in arguments if each.get("required") is True],
            "additionalProperties": False,
        }

    def params(self, arguments: JsonObject) -> JsonObject:
        if self.kind in ("tool", "prompt"):
            return {"name": self.key, "arguments": arguments}
        if self.kind == "resource":
            return {"uri": self.key}
        return {"uri": expand(self.key, arguments)}

    def completion_ref(self) -> JsonObject:
        return (
            {"type": "ref/prompt", "name": self.key}
            if self.kind == "prompt"
            else {"type": "ref/resource", "uri": self.key}
        )

    def _variables(self) -> list[JsonObject]:
        if self.kind != "template":
            return []
        try:
            expressions = URITemplate(self.key).variables
        except ValueError:
            return []
        # A query's variables can be left out; those in the path cannot.
        return [
            {"name": name, "required": not expression.original.startswith(("?", "&"))}
            for expression in expressions
            for name in expression.variable_names
        ]


@dataclass(frozen=True)
class Listing:
    offers: tuple[Offer, ...] = ()
    live: bool = False
    """False for what is remembered from an earlier run."""
    problem: str = ""
    """Why the list may be incomplete."""

    def masked(self) -> list[Json]:
        """To store or to quote. One by one, so that in a thread it leaves the window its turns."""
        return [offer.masked for offer in self.offers]

    def named(self, key: str, noun: str, advice: str = "") -> Offer:
        """`advice` takes the place of that for the command line."""
        if found := next((offer for offer in self.offers if offer.key == key), None):
            return found
        close = get_close_matches(key, [offer.key for offer in self.offers], n=1)
        hint = f"Did you mean “{close[0]}”?" if close else advice or f"`mcp-desk {noun}s` lists them."
        raise UsageError(f"The server has no {noun} named “{key}”. {self.problem or hint}")


async def fetch(
    shelf: Shelf, request: Callable[[str, JsonObject], Awaitable[JsonObject]], mask: Callable[[str], str]
) -> Listing:
    """All pages. What arrived before a fault is kept, and the fault is named."""
    offers: list[Offer] = []
    problem = ""
    for kind in SHELVES[shelf]:
        try:
            problem = await _fetch_pages(kind, request, offers, mask) or problem
        except ProtocolError as error:
            if error.error.get("code") != _METHOD_NOT_FOUND:
                problem = f"{_WIRE[kind].list_method} failed. {error.message}"
    return Listing(tuple(offers), live=True, problem=problem)


async def _fetch_pages(
    kind: Kind,
    request: Callable[[str, JsonObject], Awaitable[JsonObject]],
    offers: list[Offer],
    mask: Callable[[str], str],
) -> str:
    wire = _WIRE[kind]
    params: JsonObject = {}
    cursors: set[str] = set()
    empty_pages = 0
    while True:
        page = await request(wire.list_method, params)
        if not isinstance(items := page.get(wire.list_key), list):
            return f"The server's answer to {wire.list_method} has no “{wire.list_key}” array."
        offers += [Offer(kind, item, mask) for item in items[: MAX_OFFERS + 1 - len(offers)]]
        if len(offers) > MAX_OFFERS:
            del offers[MAX_OFFERS:]
            return f"The server lists more than the limit of {MAX_OFFERS:,}. Only the first are shown."
        if (cursor := page.get("nextCursor")) is None:
            return _left_out(page, mask)
        empty_pages = 0 if items else empty_pages + 1
        if (spelling := exact_json.dumps(cursor)) in cursors or empty_pages > _MAX_EMPTY_PAGES:
            return f"The server's pages of {wire.list_method} never end, so the list stops here."
        cursors.add(spelling)
        params = {"cursor": cursor}


def _left_out(page: JsonObject, mask: Callable[[str], str]) -> str:
    match object_at(page, "_meta").get(LEFT_OUT):
        case [str(first), *others]:
            return one_line(mask(first), 400) + (f" (and {len(others):,} more)" if others else "")
    return ""
