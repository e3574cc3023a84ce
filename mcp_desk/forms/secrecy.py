"""The fields of a schema that hold secrets, and the secrets in a value or a default of theirs."""

import re
from collections.abc import Iterator

from mcp_desk.base.exact_json import Json, JsonObject
from mcp_desk.base.json_values import DEEPEST, object_at
lazy from mcp_desk.forms.fields import Field

# Narrower than for a server's settings: among arguments, a plain "key" or "token" is mostly an ID or a page's cursor.
_NAMES = r"pass(?:word|wd|phrase)|(?:api|secret|private)[_-]?key|(?:api|auth|access|refresh|bearer)[_-]?token|secret"
_NAME = re.compile(rf"(?:{_NAMES})\Z", re.IGNORECASE)
_MARK = re.compile(rf"""(?:{_NAMES}|'writeonly)['"]""")

Secrets = list[tuple[str | int, str]]
"""Each with its key or index."""


def may_hold_secrets(schema: Json) -> bool:
    """A quick first look: most schemas mark nothing, and a value can have a great many parts."""
    return bool(_MARK.search(repr(schema).lower()))


def without_secrets(field: Field, value: Json, name: str = "", mask: str = "") -> tuple[Json, Secrets]:
    """The value with `mask` for each string in a secret field, and those strings."""
    found: Secrets = []

    def masked(field: Field, value: Json, name: str | int, secret: bool = False) -> Json:
        shape = field.branches[field.branch_for(value)] if field.branches else field
        marked = shape.schema.get("format") == "password" or shape.schema.get("writeOnly")
        secret = bool(secret or marked or _NAME.search(str(name)))
        if isinstance(value, dict) and shape.depth <= DEEPEST:
            return {key: masked(shape.child(key), part, key) for key, part in value.items()}
        if isinstance(value, list) and shape.depth <= DEEPEST:
            return [masked(shape.child(index), item, index, secret) for index, item in enumerate(value)]
        if value and isinstance(value, str) and secret:
            found.append((name, value))
            return mask
        return value

    return masked(field, value, name), found


def has_secret_default(field: Field, name: str) -> bool:
    """It may be one that only the server knows, as with `api_key=os.environ[...]`."""
    default = field.schema.get("default")
    return bool(default) and field.kind != "choice" and bool(without_secrets(field, default, name)[1])


def secret_defaults(root: JsonObject) -> Iterator[JsonObject]:
    """The schemas of the properties, at any depth, that have one."""
    waiting: list[Json] = [root]
    while waiting:
        part = waiting.pop()
        for name, schema in object_at(part, "properties").items():
            default = schema.get("default") if isinstance(schema, dict) else None
            if default and isinstance(default, str | list | dict) and has_secret_default(Field(schema, root), name):
                yield schema
        inner = part.values() if isinstance(part, dict) else part
        waiting += [each for each in inner if isinstance(each, dict | list)]
