"""What a row says about its reply: why it failed, or how much it listed."""

from mcp_desk.base import exact_json
from mcp_desk.base.exact_json import Json
from mcp_desk.base.wording import count, one_line
from mcp_desk.traffic.reader import Entry, Reader

_LONGEST = 2**18
"""Bytes. Parsing a longer reply would hold up the window, for the sake of a few words."""
_LISTS = {
    "tools/list": ("tools", "tool"),
    "prompts/list": ("prompts", "prompt"),
    "resources/list": ("resources", "resource"),
    "resources/templates/list": ("resourceTemplates", "template"),
}


def outcome(entry: Entry, reader: Reader) -> str:
    if not entry.reply or entry.reply_size > _LONGEST or not (entry.status == "error" or entry.method in _LISTS):
        return ""
    try:
        return one_line(_words(entry.method, exact_json.loads(reader.body(entry.reply) or b"")), 400)
    except ValueError:
        return ""


def _words(method: str, reply: Json) -> str:
    match reply:
        case {"error": {"message": str(words)}} | {"result": {"isError": True, "content": [{"text": str(words)}, *_]}}:
            return words
        case {"result": dict(result)} if method in _LISTS:
            key, noun = _LISTS[method]
            if isinstance(listed := result.get(key), list):
                return count(len(listed), noun) + (", and more" if result.get("nextCursor") else "")
    return ""
