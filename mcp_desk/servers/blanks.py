"""The placeholders of a README, such as YOUR_API_KEY and /path/to/dir, that stand where a value should."""

import os
import re

from mcp_desk.base.patterns import lazy_regex
from mcp_desk.servers.secrets import looks_secret

Span = tuple[int, int]

_NOUN = r"(?:key|token|secret|password|pat|id|url|uri|path|dir(?:ectory)?|folder|name|email|string|value|here)"
_BLANK = lazy_regex(
    rf"<(?:[\w -]*[ _-])?(?:api|access|user)?{_NOUN}>|<(?:your|insert|path)[\w /.-]*>"
    r"|(?:(?<![\w/.-])|(?<=^sk-)|(?<=^ghp_)|(?<=^xoxb-))(?:(?:insert|enter|paste|put|add)[_-])?"
    rf"your[_-](?:[a-z0-9]+[_-])*{_NOUN}(?![\w.-])|^your (?:\w+ ){{0,3}}(?:key|token|secret|password|here)$"
    rf"|^(?:[a-z]+[_-])+(?:key|token|secret)[_-](?:goes[_-])?here$|^replace[_-](?:me|with[\w-]+)$"
    r"|^(?:[a-z]{2,6}[_-]){0,2}x{6,}$|^(?:[a-z]{2,6}[_-]){1,2}(?:\.\.\.|…)$",
    re.IGNORECASE,
)
_BLANK_PATH = lazy_regex(
    r"(?:^|[/\\])(?:(?:absolute|full)[/\\_-])?path[/\\_-]to[/\\_-]"
    r"|[/\\](?:Users|home)[/\\](?:your[_-]?\w*|user_?name)(?:[/\\]|$)",
    re.IGNORECASE,
)
_PATH = lazy_regex(r"(?:-[\w-]+=|type=bind,(?:src|source)=)?((?:[A-Za-z]:)?[^:,]*)")
"""The whole of a text, an option's value, or this machine's side of a container's mount."""


# An example is full of blanks, so there it takes less to be one than in a file that someone has been using.
_BRACKETED = lazy_regex(
    r"<<?(?![hH][tT][mM][lL]>)[^\W\d][\w ./\\:'’,|()-]{0,100}>>?|\{\{ ?[\w .-]{1,60}\}\}|\$?\{(?i:your)[\w -]{0,60}\}"
    r"|\$YOUR\w+|(?<!\$)\{(?:[A-Z][A-Z_ -]{2,60}|[\w -]{0,40}(?i:key|token|secret|id))\}"
    r"|\[(?:(?i:your|insert|enter)[\w -]{0,60}|[A-Z]+[_ -][A-Z_ -]{1,60})\]"
)
_WORD = lazy_regex(r"[\w.@*…•-]+")
_TELLING_WORD = lazy_regex(
    r"(?:^|[_.@-])(?:your|YOUR|Your)(?:[_.@-]|[A-Z]|$|(?:api|token|key|pass|user|name|domain|company|org|email|site))"
    r"|(?i:[_-]here$|^(?:replace|change)[_-]?(?:me|this|with)|^(?:insert|paste)[_-].*(?:key|token)|^placeholder$)"
    r"|(?i:(?:^|[_-])x{4,}(?:$|[_-])|^(?:[a-z]+[_-])*x{3}$)|[_-](?:\.\.\.|…|\*{3,})|^[*•]{3,}$"
)
_TELLING_VALUE = lazy_regex(
    r"(?i)\.\.\.|…|(?:(?:enter|insert|paste|put|add) )?your [\w ()'-]+|[\w -]+ (?:goes )?here"
    r"|true ?(?:[|/]|or) ?false|false ?(?:[|/]|or) ?true"
)
_NO_SECRET = lazy_regex(
    r"(?i)(?:(?:my|the|an?|some|example|test|dummy)[_ -]?)?(?:[a-z]+[_ -]){0,4}(?:(?:api)?key|token|pat)"
    r"|todo|tbd|\w*\.\.\."
)
_EXAMPLE_PATH = lazy_regex(
    r"(?i)(?:^|[/\\])(?:(?:absolute|full)[_-]?)?path[_-]?to|^[/\\](?:(?:absolute|full|some|your)[/\\_-])+\w"
    r"|[/\\](?:Users|home)[/\\](?:you|me|name)(?:[/\\]|$)|[/\\]\.\.\.[/\\]"
)
_ADDRESS = lazy_regex(r"[a-z][\w+.-]{1,30}://(?P<authority>[^/?#\s]*)\S*")
_EXAMPLE_LOGIN = lazy_regex(r"(?i)[\w-]*:(?:my_?)?(?:pass|password|pwd)@")


def is_secret_name(name: str) -> bool:
    return looks_secret(name, "any0value")


def path_blank(text: str) -> Span | None:
    """Where an example's value is a path that stands for one of the user's."""
    found = _PATH.match(text)
    if not found or not (path := found[1]) or text.startswith("://", found.end()) or os.path.lexists(path):
        return None
    rooted = re.match(r"~?[/\\]|[A-Za-z]:[/\\]|(?i:<?(?:absolute|full)?[_-]?path)", path)
    telling = rooted and re.search(r"[/\\_]", path) and (_EXAMPLE_PATH.search(path) or _word_blanks(path))
    return found.span(1) if telling or (_suspects(text)[1] and blank_in(text)) else None


def blanks_in(name: str, text: str) -> list[Span]:
    """Where an example's value has any other blank. `name` is that of its variable, header or option."""
    start = scheme.end() if (scheme := re.match(r"(?i)(?:Bearer|Basic|Token) +", text)) else 0
    value = text[start:]
    unreal = not value or _NO_SECRET.fullmatch(value)
    if _TELLING_VALUE.fullmatch(value) or (unreal and is_secret_name(name)):
        return [(start, len(text))]
    spans = _word_blanks(text)
    if address := _ADDRESS.fullmatch(text):
        # Nobody wants to be asked for the pieces of your-site.example or user:password@host.
        inside = any(at < address.end("authority") and not _BRACKETED.search(text, at, end) for at, end in spans)
        if inside or _EXAMPLE_LOGIN.match(address["authority"]) or (_EXAMPLE_PATH.search(text) and not spans):
            return [(0, len(text))]
    return spans


def _word_blanks(text: str) -> list[Span]:
    spans = [found.span() for found in _BRACKETED.finditer(text)]
    rest = re.sub(r"\$\{[^{}]*\}", lambda it: " " * len(it[0]), _BRACKETED.sub(lambda it: " " * len(it[0]), text))
    words = (word for word in _WORD.finditer(rest) if len(word[0]) < 200)
    spans += (word.span() for word in words if _TELLING_WORD.search(word[0]) or _BLANK.search(word[0]))
    # The whole key is what people copy, so sk-<key> asks for all of it.
    return sorted((0 if re.fullmatch(r"[a-z]{2,6}[_-]", text[:at]) else at, end) for at, end in spans)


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
