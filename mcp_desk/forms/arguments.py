"""Arguments as `key=value` words, typed by the schema."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise

from mcp_desk.base import exact_json
from mcp_desk.base.errors import UsageError
from mcp_desk.base.exact_json import Json, JsonObject
from mcp_desk.base.wording import listing, one_line
from mcp_desk.forms.fields import ANY, Field
from mcp_desk.forms.validate import did_you_mean
from mcp_desk.forms.values import MAX_NESTING, Path, brief, dotted, read_json, read_number, type_of

_LIKE_A_LIST = re.compile(r'\[["{].*|\[.*\]', re.DOTALL)


def parse_arguments(schema: Json, pairs: Sequence[str], base: JsonObject | None = None) -> JsonObject:
    """Read `key=text`, `key:=JSON` and `:={"any": "keys"}`, laid over `base`.

    A key is a dotted path, with numbers for the items of a list. Repeating a list's key adds items to it.
    """
    root = Field.of_arguments(schema)
    start = exact_json.dumps(base or {})
    # A field's type can depend on a later word, such as a discriminator, so a first reading guides the second.
    guide = exact_json.loads(start)
    for pair in pairs:
        with suppress(UsageError):
            _apply(root, guide, guide, pair, set())
    arguments: JsonObject = exact_json.loads(start)
    begun: set[Path] = set()
    for pair in pairs:
        _apply(root, arguments, guide, pair, begun)
    return arguments


def as_pairs(schema: Json, value: JsonObject) -> list[str]:
    """The plainest words that `parse_arguments` reads back as `value`. They still need quoting for a shell."""
    root = Field.of_arguments(schema)

    def means(words: list[str], part: JsonObject) -> bool:
        try:
            exact = exact_json.dumps(parse_arguments(schema, words)) == exact_json.dumps(part)
        except UsageError:
            return False
        return exact and all(word.isprintable() and not word.startswith("-") for word in words)

    pairs: list[str] = []
    for key, part in value.items():
        shapes = _shapes(root, value)
        field = next((shape.child(key) for shape in shapes if key in shape.keys), ANY)
        spellings = (list(_plainly(key, part, field)), [f"{key}:={_json(part)}"])
        pairs += next((words for words in spellings if means(words, {key: part})), [f":={_json({key: part})}"])
    return pairs if not pairs or means(pairs, value) else [f":={_json(value)}"]


def _json(value: Json) -> str:
    text = exact_json.dumps(value)
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else json.dumps(each)[1:-1] for each in text)


def _plainly(name: str, value: Json, field: Field) -> Iterator[str]:
    if isinstance(value, dict) and 0 < len(value) <= 20 and field.kind != "json":
        for key, part in value.items():
            yield from _plainly(f"{name}.{key}", part, field.child(key))
    elif isinstance(value, dict | list) or value is None:
        yield f"{name}:={_json(value)}"
    else:
        yield f"{name}={value if isinstance(value, str) else _json(value)}"


def _apply(root: Field, arguments: JsonObject, guide: JsonObject, pair: str, begun: set[Path]) -> None:
    name, equals, text = pair.partition("=")
    if not equals or not name:
        raise UsageError(f"{brief(pair)} is not an argument. Write key=value, or key:=JSON.")
    forced, name = name.endswith(":"), name.removesuffix(":")
    try:
        if name:
            path, field = _locate(root, guide, name)
            _put(arguments, path, field, text, forced=forced, begun=begun)
        elif isinstance(more := read_json(text), dict):
            arguments.update(more)
        else:
            raise ValueError("must be followed by a JSON object")
    except ValueError as error:
        raise UsageError(f"{one_line(name) or ':='}: {error}") from None


def _shapes(field: Field, value: Json) -> list[Field]:
    """The shapes that a field can take, the likeliest first."""
    shapes = field.branches or [field]
    if field.branches and value:
        shapes = [shapes[field.branch_for(value)], *shapes]
    return [shape.given(value if isinstance(value, dict) else {}) for shape in shapes]


def _locate(field: Field, value: Json, name: str) -> tuple[Path, Field]:
    path: Path = ()
    steps = name.split(".")
    if len(steps) > MAX_NESTING:
        raise ValueError(f"is nested more than {MAX_NESTING} deep")
    while steps:
        shapes = _shapes(field, value)
        # A property's own name may have dots in it.
        names = [".".join(steps[:length]) for length in range(len(steps), 0, -1)]
        key: str | int
        key, shape = next(((key, shape) for key in names for shape in shapes if key in shape.keys), (steps[0], None))
        if shape is None:
            key, shape = _unnamed(str(key), shapes, value, path)
            if isinstance(key, str) and _is_plain(shape.child(names[0])) and _is_plain(shape.child(key)):
                key = names[0]  # nothing nests in a map of plain values, so the dots are the key's own
        steps = steps[str(key).count(".") + 1 :]
        field, path = shape.child(key), (*path, key)
        if isinstance(key, int):
            value = value[key] if isinstance(value, list) and key < len(value) else None
        else:
            value = value.get(key) if isinstance(value, dict) else None
    return path, field


def _is_plain(field: Field) -> bool:
    return all(shape.kind not in ("object", "array", "json") for shape in field.branches or [field])


def _unnamed(key: str, shapes: list[Field], value: Json, path: Path) -> tuple[str | int, Field]:
    """Where a step leads that is not the name of a property."""
    for shape in shapes:
        if key.isdecimal() and (shape.kind == "array" or (shape.kind == "json" and isinstance(value, list))):
            return int(key), shape
    for shape in shapes:
        silent = not shape.keys and "additionalProperties" not in shape.schema
        if key and shape.kind in ("object", "json") and (shape.takes_extra_keys or silent):
            return key, shape
    known = list(dict.fromkeys(each for shape in shapes for each in shape.keys))
    if not known and shapes[0].kind != "object":
        advice = f"number its items, as in {dotted((*path, 0))}" if shapes[0].kind == "array" else "it has no keys"
        raise ValueError(f"{dotted(path)} is not an object; {advice}")
    others = f"; the keys are {one_line(listing(known), 400)}" if known else "; none are taken"
    raise ValueError(f"{brief(key)} is not a known key{did_you_mean(key, known) or others}")


def _put(arguments: JsonObject, path: Path, field: Field, text: str, *, forced: bool, begun: set[Path]) -> None:
    """`begun` has the places that earlier words wrote to or into. A word replaces `--args`, never another word."""
    holder: Json = arguments
    for length, (key, following) in enumerate(pairwise(path), 1):
        container = list if isinstance(following, int) else dict
        if not isinstance(_get(holder, key), container):
            if path[:length] in begun:
                raise ValueError(f"would replace {dotted(path[:length])}, which is already given")
            _set(holder, key, container())
        holder = holder[key]
        begun.add(path[:length])
    key = path[-1]
    if not forced and field.kind == "array" and not _spells(text, field):
        items = holder[key] if path in begun else []
        if not isinstance(items, list):
            raise ValueError("is given twice")
        _set(holder, key, [*items, _read(text, field.child(len(items)))])
    else:
        value = read_json(text) if forced else _read(text, field)
        if path in begun:
            lists = [branch for branch in field.branches if branch.kind == "array"]
            if forced or not lists or _spells(text, lists[0]):
                raise ValueError("is given twice")
            earlier = holder[key] if isinstance(holder[key], list) else [holder[key]]
            value = [*earlier, _read(text, lists[0].child(len(earlier)))]
        _set(holder, key, value)
    begun.add(path)


def _get(holder: Json, key: str | int) -> Json:
    return holder.get(key) if isinstance(holder, dict) else holder[key] if int(key) < len(holder) else None


def _set(holder: Json, key: str | int, value: Json) -> None:
    if isinstance(holder, dict) or int(key) < len(holder):
        holder[key] = value
    elif key == len(holder):
        holder.append(value)
    else:
        raise ValueError(f"skips an item; the next one is number {len(holder)}")


def _spells(text: str, field: Field) -> bool:
    """Whether the text is the JSON of a value for this field, other than a string."""
    try:
        value = read_json(text)
    except ValueError:
        if field.kind == "array" and _LIKE_A_LIST.fullmatch(text):
            raise
        return False
    if type_of(value) == "number" and field.branches and field.fits(text):  # 1.10 is no integer, and is a fine string
        return any(branch.kind != "integer" and branch.fits(value) for branch in field.branches)
    return not isinstance(value, str) and (field.fits(value) or (value is None and field.nullable))


def _read(text: str, field: Field) -> Json:
    if field.kind == "string" or (field.kind == "choice" and field.fits(text)):
        return text
    if _spells(text, field):
        return read_json(text)
    for shape in field.branches:
        if shape.kind != "json" and shape.fits(text):
            return text
    for shape in field.branches:
        if shape.kind == "array" and not text.lstrip().startswith(("[", "{")):
            return [_read(text, shape.child(0))]
    if field.kind in ("integer", "number"):
        return read_number(text)
    if field.type == "boolean":
        if text.lower() not in ("true", "false"):
            raise ValueError("must be true or false")
        return text.lower() == "true"
    return read_json(text) if field.type in ("object", "array") else text
