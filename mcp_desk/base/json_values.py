"""Looking into JSON that others sent, in which anything may be missing, of the wrong kind, huge or deep."""

from mcp_desk.base.exact_json import Json, JsonObject

_VALUE_WEIGHT = 30

DEEPEST = 128
CUT = f"[nested more than {DEEPEST} levels deep]"
SHALLOW = DEEPEST * _VALUE_WEIGHT
"""A value that is no heavier cannot be nested too deeply."""


def dig(value: Json, *path: str) -> Json:
    """None where a value is not as it should be."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text_at(holder: Json, key: str) -> str:
    value = holder.get(key) if isinstance(holder, dict) else None
    return value if isinstance(value, str) else ""


def object_at(holder: Json, key: str) -> JsonObject:
    value = holder.get(key) if isinstance(holder, dict) else None
    return value if isinstance(value, dict) else {}


def heavier(value: Json, weight: int) -> bool:
    """Whether a value weighs more than `weight`, in characters; it looks no further than it must."""
    waiting = [value]
    while waiting and weight >= 0:
        item = waiting.pop()
        if isinstance(item, str):
            weight -= len(item)
        elif isinstance(item, dict | list):
            weight -= len(item) * _VALUE_WEIGHT
            if weight >= 0:
                waiting.extend(item.values() if isinstance(item, dict) else item)
    return weight < 0


def pruned(value: Json, levels: int = DEEPEST) -> Json:
    """A copy that can be written out and compared. The parser takes nesting that nothing else in Python does."""
    if not isinstance(value, dict | list):
        return value
    if not levels:
        return {CUT: True} if isinstance(value, dict) else [CUT]
    if isinstance(value, list):
        return [pruned(item, levels - 1) for item in value]
    return {key: pruned(item, levels - 1) for key, item in value.items()}
