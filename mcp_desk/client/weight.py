"""How large a JSON value is, without writing it out."""

from mcp_desk.base.exact_json import Json

_VALUE_WEIGHT = 30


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
