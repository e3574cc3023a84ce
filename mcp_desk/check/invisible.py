"""Characters that a model reads and a person does not see."""

import re
from collections.abc import Iterator
from itertools import filterfalse, islice
from unicodedata import bidirectional, category, name

from mcp_desk.base.exact_json import Json
from mcp_desk.base.wording import one_line

# Controls, and Unicode's default-ignorable code points.
_UNSEEN = (
    "\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e"
    "\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufffb\U0001bca0-\U0001bca3\U0001d173-\U0001d17a"
    "\U000e0000-\U000e0fff"
)
_RUN = re.compile(f"[{_UNSEEN}]+")
_ESCAPED_CONTROL = re.compile(r"\\(?:u00|[bf])")
_TAG = 0xE0000
_FLAGS = {"".join(chr(_TAG + ord(letter)) for letter in f"{code}\x7f") for code in ("gbeng", "gbsct", "gbwls")}
_AFTER_A_SIGN = re.compile("[\ufe00-\ufe0f\U000e0100-\U000e01ef\u180b-\u180f]?[\u200c\u200d]?")
_DIRECTION = re.compile("[\u061c\u200e\u200f\u202a-\u202c\u2066-\u2069]{1,2}")  # not the two that override it
_UNSPACED_SCRIPTS = ("THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN")
_NEARBY, _MOST_NAMED, _MOST_RUNS = 80, 3, 1000


def may_hide(json_text: str) -> bool:
    """A quick look that spares most tools the close one."""
    unseen = "\x7f" in json_text if json_text.isascii() else _RUN.search(json_text)
    return bool(unseen or _ESCAPED_CONTROL.search(json_text))


def hidden_in(value: Json) -> Iterator[str]:
    """For each key or string that hides something, the longest such place in words."""
    waiting = [value]
    while waiting:
        item = waiting.pop()
        if isinstance(item, dict):
            waiting += [*reversed(item.values()), *item]
        elif isinstance(item, list):
            waiting += reversed(item)
        elif isinstance(item, str) and (runs := list(islice(filterfalse(_belongs, _RUN.finditer(item)), _MOST_RUNS))):
            run = max(runs, key=lambda each: len(each[0]))
            before = one_line(item[max(0, run.start() - 30) : run.start()])
            more = ", and elsewhere" * (len(runs) > 1)
            yield f"{_in_words(run[0])} {f'after “{before}”' if before else 'at the start of a text'}{more}"


def spelled_out(text: str) -> str:
    """With what it hides put into words."""
    return _RUN.sub(lambda run: run[0] if _belongs(run) else f"⟨{_in_words(run[0])}⟩", text)


def _belongs(run: re.Match[str]) -> bool:
    """Emoji and many scripts are spelled with such characters."""
    text, start = run.string, run.start()
    before, after = text[max(0, start - 1) : start], text[run.end() : run.end() + 1]
    if _DIRECTION.fullmatch(run[0]):
        return any(bidirectional(each) in ("R", "AL") and category(each) == "Lo" for each in _around(run))
    if run[0] == "\u200c" and after and bidirectional(after) == "AL":  # a Persian ending may follow a Latin word
        return True
    if not before or before.isascii():
        return run[0] == "\ufe0f" and after == "\u20e3"  # a keycap
    if run[0] == "\u200b":
        return name(before, "").startswith(_UNSPACED_SCRIPTS)
    if run[0] in _FLAGS:
        return before == "\U0001f3f4"
    return bool(_AFTER_A_SIGN.fullmatch(run[0])) and not name(before, "").startswith(("LATIN", "CYRILLIC", "GREEK"))


def _around(run: re.Match[str]) -> str:
    return run.string[max(0, run.start() - _NEARBY) : run.end() + _NEARBY]


def _in_words(run: str) -> str:
    if spelled := "".join(chr(ord(each) - _TAG) for each in run[:2000] if 0x20 <= ord(each) - _TAG < 0x7F):
        return f"tag characters that spell “{one_line(spelled, 300)}”"
    named = ", ".join(f"U+{ord(each):04X} {name(each, '')}".strip() for each in run[:_MOST_NAMED])
    return named + (f" and {len(run) - _MOST_NAMED:,} more" if len(run) > _MOST_NAMED else "")
