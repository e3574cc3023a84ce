"""JSON as READMEs, chats and word processors leave it. It is mended in place, so a mistake keeps its position."""

import json
import re
from collections.abc import Iterator

from mcp_desk.base.exact_json import Json
from mcp_desk.base.patterns import lazy_regex
from mcp_desk.hosts.formats.editor import Flaw
from mcp_desk.hosts.formats.json_editor import JsonEditor

_BACKSLASH, _QUOTE = "\ufdd0", "\ufdd1"
"""Noncharacters, which stand for these two while the text is parsed."""
START = lazy_regex(r"""(?m)^[^\S\n]*+(\{|\[(?=\s*+\{)|["“”„'][^"“”'\n]{1,200}["“”'][^\S\n]*:)|(?<=: )(\{(?=\s*["“]))""")
_TOKEN = lazy_regex(
    r"""(?P<path>"[A-Za-z]:\\(?!\\)[^"“”\n]*+["”](?=\s*+(?:[,:}\]#]|/[/*]|\Z)|[^\S\n]*+\n))"""
    r"""|(?P<text>"(?:[^"\\\n]++|\\.)*+"(?![\w@/.-])|["“”„](?:[^"“”\\\n]++|\\.)*+["“”]|['‘’][^'‘’\n]*+['‘’])"""
    r"|(?P<aside>//[^\n]*|/\*.*?(?:\*/|\Z)|#[^\n]*|(?:\.\.\.|…)[\w .…-]*+,?|[^\S\n]|[\u200b-\u200d\u2060\ufeff])"
    r"|(?P<choice>[\w.]++(?: ?\| ?[\w.]++)++)|(?P<blank><[^\W\d][\w |/-]{0,100}>|YOUR_\w++|\$\{[\w:.-]++\})"
    r"|(?P<word>[\w.+-]+)|[^\n]",
    re.DOTALL,
)
_ESCAPES_ONLY = lazy_regex(r'(?:[^\\]++|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+')
_LONE_BACKSLASH = lazy_regex(r'(?<!\w)[A-Za-z]:\\(?![\\"/])')
_MEMBER = lazy_regex(r'\s*+"[^"\n]*+":\s*+\{')
_GOES_ON = lazy_regex(r'\s*(?:,\s*)?["}\]]')


def documents(text: str) -> Iterator[Json]:
    """Each object or run of members that starts a line. Raises `Flaw`."""
    at = 0
    while start := START.search(text, at):
        first = start.start(start.lastindex or 0)
        if at := _end_if_sound(text, first):
            yield _parsed(text[first:at], text, first)
        else:
            piece, at = _mended(text, first)
            yield _restored(_parsed(piece, text, first))


def _end_if_sound(text: str, start: int) -> int:
    """Of an object that needs no mending, which is slow and has to guess. Otherwise 0."""
    try:
        value, end = json.JSONDecoder().raw_decode(text, start)
    except ValueError, RecursionError:
        return 0
    doubtful = _GOES_ON.match(text, end) or _LONE_BACKSLASH.search(text, start, end) or "\xa0" in text[start:end]
    return end if isinstance(value, dict) and not doubtful else 0


def _mended(text: str, start: int) -> tuple[str, int]:
    """And where it ends."""
    members = text[start] not in "{["
    parts, done, depth = [], start, 0
    misbracketed: set[int] = set()
    for token in _TOKEN.finditer(text, start):
        word, kind = token[0], token.lastgroup
        literal = re.fullmatch(r"true|false|null|[-\d.]+", word) if kind == "word" else None
        if members and not depth and (word in ("}", "]", "`") or (kind in ("choice", "blank", "word") and not literal)):
            break
        if kind == "aside":
            word = re.sub(r"[^\n]", " ", word)
        elif kind in ("path", "text"):
            word = f'"{_inside(word)}"'
        elif kind in ("choice", "blank"):  # True|False or <port>, where a value should be
            word = f'"{word}"' if kind == "blank" else f'"<one of {word}>"'
        elif word in ("True", "False", "None"):
            word = {"None": "null"}.get(word, word.lower())
        elif word == "[" and depth + members and _MEMBER.match(text, token.end()):  # as many READMEs have it for Zed
            word = "{"
            misbracketed.add(depth + 1)
        elif word == "]" and depth in misbracketed:
            word = "}"
            misbracketed.remove(depth)
        parts += [text[done : token.start()], word]
        done = token.end()
        depth += (word in ("{", "[")) - (word in ("}", "]"))
        # After a brace too many, the rest is still part of it, and must not be lost.
        if not (members or depth or _GOES_ON.match(text, done)):
            break
    return re.sub(r",\Z", "", "".join(parts).rstrip()), done


def _inside(string: str) -> str:
    inner = string[1:-1]
    if "\\" in inner and (not _ESCAPES_ONLY.fullmatch(inner) or _LONE_BACKSLASH.search(inner)):
        # A Windows path as Explorer shows it. In C:\new\tools, \n and \t are no escapes.
        share = 2 if re.match(r"\\\\\w", inner) else 0
        inner = _BACKSLASH * share + re.sub(r'\\[\\"]|(\\)', lambda it: _BACKSLASH if it[1] else it[0], inner[share:])
    inner = inner.replace("\xa0", " ")
    return inner.replace('"', _QUOTE) if string[0] in "'‘’" else inner


def _parsed(piece: str, text: str, start: int) -> Json:
    opening, closing = {"{": ("", ""), "[": ('{"":', "}")}.get(piece[0], ("{", "}"))
    column = start - text.rfind("\n", 0, start) - 1
    try:
        parsed = JsonEditor(spelling=True).parse(f"{opening}\n{' ' * column}{piece}{closing}", ())
        if parsed.ambiguity:
            raise parsed.ambiguity
    except Flaw as flaw:
        raise flaw.moved(text.count("\n", 0, start) - 1) from None
    return parsed.entries[""] if piece[0] == "[" else parsed.entries


def _restored(value: Json, depth: int = 0) -> Json:
    if isinstance(value, str):
        return value.replace(_BACKSLASH, "\\").replace(_QUOTE, '"')
    if isinstance(value, list) and depth < 20:
        return [_restored(item, depth + 1) for item in value]
    if isinstance(value, dict) and depth < 20:
        return {key: _restored(item, depth + 1) for key, item in value.items()}
    return value
