"""What a row says about a body, in one line."""

import re

from mcp_desk.base import exact_json
from mcp_desk.base.exact_json import Json
from mcp_desk.base.wording import one_line, printable
from mcp_desk.traffic.entry import MESSAGES
from mcp_desk.traffic.reader import Entry

_LONGEST = 400
_TERMINAL_CODE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)|[()][A-Z0-9])")
_STARTS = [re.compile(rf'"{key}"\s*:\s*') for key in ("arguments", "(?:params|result|error)")]


def as_text(body: bytes) -> str:
    """Bytes that are not UTF-8 are spelled out, as in \\xff."""
    return body.decode(errors="backslashreplace")


def without_terminal_codes(text: str) -> str:
    return _TERMINAL_CODE.sub("", text)


def preview(entry: Entry) -> str:
    text = as_text(entry.head)
    if entry.kind == "stderr":  # it keeps its spaces, by which a traceback's caret points into the line above
        line = printable(re.sub(r"\s", " ", without_terminal_codes(text).expandtabs()).rstrip())
        return line if len(line) <= _LONGEST else line[: _LONGEST - 1] + "…"
    if entry.kind not in MESSAGES:
        return one_line(without_terminal_codes(text), _LONGEST)
    try:
        return one_line(_gist(exact_json.loads(text)))
    except ValueError:  # it is longer than its head
        starts = (found.end() for pattern in _STARTS if (found := pattern.search(text)))
        return one_line(text[next(starts, 0) :])


def _gist(message: Json) -> str:
    match message:
        case {"method": "notifications/message", "params": {"level": str(level), "data": data}}:
            return f"{level}: {data if isinstance(data, str) else exact_json.dumps(data)}"
        case {"method": "tools/call", "params": dict(params)}:
            shown = params.get("arguments")
        case {"params": dict(params)}:
            shown = {key: value for key, value in params.items() if key != "_meta"}
        case {"error": {"message": str(words)}}:
            return words
        case {"method": str()}:
            shown = message.get("params")
        case _:
            shown = message
    return "" if shown in (None, {}) else exact_json.dumps(shown)
