"""A server's tools as Markdown, for its README."""

import re
from collections.abc import Iterator, Mapping, Sequence

from mcp_desk.base import exact_json
from mcp_desk.base.exact_json import Json, JsonObject
from mcp_desk.base.json_values import object_at, text_at
from mcp_desk.base.wording import printable
from mcp_desk.check.invisible import spelled_out
from mcp_desk.check.tools import name_of, required_by
from mcp_desk.client.offers import Offer
from mcp_desk.forms.folding import Unfoldable, alternatives
from mcp_desk.forms.turns import in_turns
from mcp_desk.forms.values import brief
from mcp_desk.servers.server import Server

Examples = Mapping[str, Sequence[tuple[str, JsonObject]]]

_DEEPEST, _MOST_VALUES, _MOST_ROWS = 3, 12, 2000
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])|^[-+=]|(?<=\d)[.)](?= )|(?<=:)/(?=/)|(?<=www)\.")


def markdown(server: Server, tools: Sequence[Json], examples: Examples) -> str:
    """Give `Listing.masked()`. Of variables and headers it has only the names."""
    blocks = [f"# {_text(server.name)}"]
    for title, names in (("Environment variables", server.env), ("Headers", server.headers)):
        if names:
            blocks += [f"## {title}", _table(("Name",), [(_code(name),) for name in names])]
    offers = [Offer("tool", tool) for tool in tools]
    rows = [(_code(offer.name), _text(_first_sentence(offer.summary))) for offer in in_turns(offers)]
    blocks += ["## Tools", _table(("Tool", "What it does"), rows) if rows else "The server has no tools."]
    for offer in in_turns(offers):
        blocks += [f"### {_code(offer.name, in_table=False)}", *map(_text, re.split(r"\n\s*\n", offer.description))]
        if offer.traits:
            blocks.append(f"Marked as {', '.join(offer.traits)}.")
        fields = list(_parameters(_folded(offer.schema, offer.schema), offer.schema, "", 1, _MOST_ROWS))
        head = ("Parameter", "Type", "Required", "Description")
        blocks.append(_table(head, fields) if fields else "It has no parameters.")
        for name, arguments in examples.get(name_of(offer.sent), ()):
            # Every line of JSON begins with a bracket or an indent and a value, so none can end the block.
            blocks += [f"Example: {_text(name)}", f"```json\n{printable(exact_json.dumps(arguments, indent=2))}\n```"]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _parameters(shapes: list[JsonObject], root: Json, path: str, depth: int, room: int) -> Iterator[tuple[str, ...]]:
    """Only a field with a single shape is opened: the fields of a union's branches would read as one object."""
    fields = {name: field for shape in shapes for name, field in object_at(shape, "properties").items()}
    needs = [required_by(shape) for shape in shapes]
    for name, field in in_turns(fields.items()):
        own = _folded(field, root)
        description = text_at(field, "description") or next((e["description"] for e in own if "description" in e), "")
        words = _text(description)
        if isinstance(field, dict) and field.get("default") is not None:
            words += "." * words[-1:].isalnum() + f" Default: {_code(brief(field['default'], 200))}."
        required = "yes" if all(name in each for each in needs) else "no"
        yield _code(path + name), _type(own, root, depth), required, words.strip()
        inner, step = [each for each in own if each.get("type") != "null"], "."
        if len(inner) == 1 and inner[0].get("type") == "array":
            inner, step = _folded(inner[0].get("items"), root), "[]."
        if len(inner) == 1 and depth < _DEEPEST and len(object_at(inner[0], "properties")) <= room // len(fields):
            yield from _parameters(inner, root, path + name + step, depth + 1, room // len(fields))


def _type(shapes: list[JsonObject], root: Json, depth: int) -> str:
    words = []
    for shape in shapes[:_MOST_VALUES]:
        if values := shape.get("enum"):
            words += [_code(brief(value)) for value in values[:_MOST_VALUES]]
            words += [f"{len(values) - _MOST_VALUES:,} more"] * (len(values) > _MOST_VALUES)
        elif shape.get("type") == "array" and isinstance(shape.get("items"), dict) and depth <= _DEEPEST:
            items = _type(_folded(shape["items"], root), root, max(depth + 1, _DEEPEST))
            words.append(f"array of ({items})" if " or " in items else f"array of {items}")
        else:
            words.append(_text(shape.get("type") or ("object" if "properties" in shape else "any")))
    return " or ".join(dict.fromkeys(words + ["others"] * (len(shapes) > _MOST_VALUES))) or "any"


def _folded(schema: Json, root: Json) -> list[JsonObject]:
    try:
        return alternatives(schema, root)
    except Unfoldable:
        return [{"properties": object_at(schema, "properties")}] if schema is root else [{}]


def _first_sentence(text: str) -> str:
    return re.split(r"(?<=[.。])(?<!e\.g\.)(?<!i\.e\.)\s|\n\s*\n", text.strip(), maxsplit=1)[0]


def _plain(text: str) -> str:
    return printable(spelled_out(" ".join(text.split())))


def _text(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", _plain(text))


def _code(text: str, *, in_table: bool = True) -> str:
    text = _plain(text)
    if not text or (in_table and "|" in text):  # renderers differ on a bar within a code span
        return _text(text)
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"`{text}`" if fence == "`" else f"{fence} {text} {fence}"


def _table(head: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *rows))
