"""The placeholders of a README, such as YOUR_API_KEY and /path/to/dir, that stand where a value should."""

import os
import re

_NOUN = r"(?:key|token|secret|password|pat|id|url|uri|path|dir(?:ectory)?|folder|name|email|string|value|here)"
_BLANK = re.compile(
    rf"<(?:[\w -]*[ _-])?(?:api|access|user)?{_NOUN}>|<(?:your|insert|path)[\w /.-]*>"
    r"|(?:(?<![\w/.-])|(?<=^sk-)|(?<=^ghp_)|(?<=^xoxb-))(?:(?:insert|enter|paste|put|add)[_-])?"
    rf"your[_-](?:[a-z0-9]+[_-])*{_NOUN}(?![\w.-])|^your (?:\w+ ){{0,3}}(?:key|token|secret|password|here)$"
    rf"|^(?:[a-z]+[_-])+(?:key|token|secret)[_-](?:goes[_-])?here$|^replace[_-](?:me|with[\w-]+)$"
    r"|^(?:[a-z]{2,6}[_-]){0,2}x{6,}$|^(?:[a-z]{2,6}[_-]){1,2}(?:\.\.\.|…)$",
    re.IGNORECASE,
)
_BLANK_PATH = re.compile(
    r"(?:^|[/\\])(?:(?:absolute|full)[/\\_-])?path[/\\_-]to[/\\_-]"
    r"|[/\\](?:Users|home)[/\\](?:your[_-]?\w*|user_?name)(?:[/\\]|$)",
    re.IGNORECASE,
)
_PATH = re.compile(r"(?:-[\w-]+=|type=bind,(?:src|source)=)?((?:[A-Za-z]:)?[^:,]*)")
"""The whole of a text, an option's value, or this machine's side of a container's mount."""


def _suspects(text: str) -> tuple[str, str, str]:
    """A blank; and a path that may be one, with its part that must exist if it is not."""
    blank, path = _BLANK.search(text), "".join(_PATH.findall(text)[:1])
    found = _BLANK_PATH.search(path)
    telling = path[: found.end()] if found else " "
    return (blank[0] if blank else "", *(("", "") if " " in telling else (path, telling)))


def blank_in(text: str) -> str:
    blank, path, telling = _suspects(text)
    if blank and not os.path.lexists(text):
        return blank
    return "" if not path or os.path.lexists(telling) or os.path.lexists(path) else path
