"""What a result holds, and so which views apply to it and which is best."""

import re
from dataclasses import dataclass, field

from mcp_desk.base import exact_json
from mcp_desk.base.exact_json import Json, JsonObject
from mcp_desk.base.json_values import heavier
from mcp_desk.client import content
from mcp_desk.client.content import Block
from mcp_desk.ui.kit.worker import Pause
from mcp_desk.ui.viewer.json_layout import QUICK, laid_out
from mcp_desk.ui.viewer.syntax import Syntax

PREVIEW, MARKDOWN, TEXT, JSON, TABLE, RAW = "Preview", "Markdown", "Text", "JSON", "Table", "Raw"

MOST_MARKDOWN = 50_000
"""Characters in one block. Qt renders Markdown on the window's thread, and a table by the square of its cells."""
MOST_MARKS = 4000
MOST_CELLS = 1000
_QUICK_PARSE = 200_000
MOST_PARSED = 20_000_000
MOST_COLUMNS = 500
_QUICK_PARTS = 1000

_JSON_START = re.compile(r'\s*(?:\{\s*["}]|\[\s*(?:[\[\]{"]|(?:-?\d[\d.eE+-]*|true|false|null)\s*(?:,|\]\s*$)))')
_MARKDOWN_SIGNS = re.compile(
    r"^(?:(?P<heading>#{1,6} \S)|(?P<fence>```)|(?P<table>\|? ?:?-{3,}:? ?\|)|(?P<list>(?:[-*]|1\.) \S))"
    r"|(?P<bold>(?<![\w*])\*\*\w[^*\n]{0,200}\*\*)|(?P<link>\]\(https?://)",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Table:
    columns: list[str]
    rows: list[JsonObject]


@dataclass(frozen=True)
class Data:
    """The JSON that a result holds, in `structuredContent` or as its text."""

    value: Json
    table: Table | None


@dataclass
class Reading:
    result: Json = field(default_factory=dict)
    blocks: list[Block] = field(default_factory=list)
    text: str = ""
    syntax: Syntax = "plain"
    markdown: int = 0
    """How sure it is that the text is Markdown: 1 is enough to offer that view, 2 to prefer it."""
    data: Data | None = None
    unparsed: bool = False
    """Whether finding `data` was left for later, because it takes long."""

    @property
    def structured(self) -> Json:
        return self.result.get("structuredContent") if isinstance(self.result, dict) else None

    @property
    def data_only(self) -> bool:
        """Whether `text` is one JSON value laid out, because the result has no blocks of the usual kinds."""
        return len(self.blocks) == 1 and (block := self.blocks[0]).kind == "json" and not (block.flaw or block.role)

    def views(self) -> tuple[list[str], str]:
        """The views that apply, and the best of them."""
        blocks, data_only = self.blocks, self.data_only
        texts = sum(block.kind == "text" for block in blocks)
        rich = not data_only and any(
            block.kind != "text" or block.role or block.flaw or block.notes for block in blocks
        )
        feed = MARKDOWN if self.markdown and not rich else PREVIEW
        applying = {
            feed: rich or self.markdown or len(blocks) > 1 or (blocks and blocks[0].uri),
            TEXT: texts or not blocks or (data_only and not self.data),
            JSON: self.data,
            TABLE: self.data and self.data.table,
            RAW: True,
        }
        # Large JSON that comes in lines is readable as it is, and can be shown before it has been parsed.
        as_sent = len(self.text) > _QUICK_PARSE and "\n" in self.text[:1000]
        if not rich and self.data and (data_only or (self.syntax == "json" and not as_sent)):
            best = JSON
        else:
            best = feed if rich or self.markdown > 1 or (len(blocks) > 1 and not self.markdown) else TEXT
        return [view for view, applies in applying.items() if applies], best


def quick_to_read(result: Json) -> bool:
    parts = content.parts_of(result)
    if isinstance(parts, list) and len(parts) > _QUICK_PARTS:
        return False
    return not heavier([block.body for block in content.blocks(result) if block.kind == "json"], QUICK)


def read(result: Json, pause: Pause) -> Reading:
    blocks = content.blocks(result)
    reading = Reading(result, blocks, content.text_of(blocks, lambda value: laid_out(value, pause)))
    texts = [block for block in blocks if block.kind == "text"]
    if blocks and all(block.kind == "json" or _looks_like_json(block) for block in texts or blocks):
        reading.syntax = "json"
    else:
        reading.markdown = max((markdown_signs(block) for block in texts[:50]), default=0)
    if reading.data_only or _quick_to_parse(reading):
        reading.data = data_of(reading, pause)
    else:
        reading.unparsed = True
    return reading


def markdown_signs(block: Block) -> int:
    if len(block.body) > MOST_MARKDOWN or _looks_like_json(block):
        return 0
    if sum(map(block.body.count, "\n*_`[>")) > MOST_MARKS or _cells(block.body) > MOST_CELLS:
        return 0
    if block.mime and not block.mime.startswith("text/plain"):
        return 2 if "markdown" in block.mime else 0
    signs = {found.lastgroup for found in _MARKDOWN_SIGNS.finditer(block.body, 0, 8000)}
    # Comments and lists look the same in YAML and in scripts, which rendering would garble.
    return 2 if len(signs) > 1 and signs - {"heading", "list"} else int(bool(signs - {"list"}))


def _cells(markdown: str) -> int:
    """At most how many table cells there are; short rows are filled up to the widest."""
    tables = (part.splitlines() for part in markdown.replace("\r\n", "\n").split("\n\n") if "|" in part)
    return sum(len(rows) * max(row.count("|") for row in rows) for rows in tables)


def _looks_like_json(block: Block) -> bool:
    return block.kind == "text" and bool(_JSON_START.match(block.body, 0, 1000))


def _quick_to_parse(reading: Reading) -> bool:
    if reading.structured is not None:
        return not heavier(reading.structured, 5 * QUICK)
    return reading.syntax != "json" or not _QUICK_PARSE < len(reading.text) <= MOST_PARSED


def data_of(reading: Reading, pause: Pause) -> Data | None:
    if (value := reading.structured) is None:
        texts = [block.body for block in reading.blocks if block.kind == "text"]
        if reading.syntax != "json" or not texts or len(reading.text) > MOST_PARSED:
            return None
        try:
            values = [exact_json.loads(text, pause) for text in texts]
        except ValueError, RecursionError:
            return None
        value = values[0] if len(values) == 1 else values
    return Data(value, _table_of(value, pause))


def _table_of(value: Json, pause: Pause) -> Table | None:
    """The value as a table, or else its longest member that is an array of objects."""
    arrays = [item for item in (value.values() if isinstance(value, dict) else [value]) if isinstance(item, list)]
    rows = max((rows for rows in arrays if all(isinstance(row, dict) for row in rows)), key=len, default=[])
    columns: JsonObject = {}
    for row in rows:
        pause()
        columns |= row
        if len(columns) > MOST_COLUMNS:
            return None
    return Table(list(columns), rows) if columns else None
