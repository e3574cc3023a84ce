"""Variables as a .env file spells them.

Not python-dotenv, which would turn the `\\n` of "C:\\new" into a line break, and keep the curly quotes of a web page.
"""

import re

from mcp_desk.base.errors import UsageError

_ENV_KEY = re.compile(r"[^\S\n]*(?:export[^\S\n]+)?(?:'([^\s=]+)'|([^\s=#][^\s=]*))[^\S\n]*=[^\S\n]*")
_ENV_QUOTED = re.compile(
    r"""(?:'(?P<plain>[^']*)'|"(?P<path>[A-Za-z]:\\(?!\\)[^"\n]*)"|"(?P<escaped>(?:[^"\\]|\\.)*+)"|“(?P<curly>[^”]*)”)""",
    re.DOTALL,
)
_ENV_END = re.compile(r"[^\S\n]*(?:#.*)?(?:\n|\Z)")
_ENV_PLAIN = re.compile(r"(.*?)(?:(?<=\s)#.*)?(?:\n|\Z)")
_ESCAPES = {"\n": r"\n", "\r": r"\r", "\t": r"\t", '"': r"\"", "\\": "\\\\"}


def parse_env(text: str) -> dict[str, str]:
    """Read KEY=value lines as in a .env file, expanding nothing. An error gives the line, and never its value."""
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    env, at = {}, 0

    def mistake(what: str) -> UsageError:
        line = text.count("\n", 0, at) + 1
        return UsageError(f"Line {line} of the environment {what}")

    while at < len(text):
        if not (end := _ENV_END.match(text, at)):
            if not (key := _ENV_KEY.match(text, at)):
                raise mistake("is not NAME=value. Write one variable a line, with no space in its name.")
            if quoted := _ENV_QUOTED.match(text, key.end()):
                value = quoted[quoted.lastindex or 0]
                value = _unescaped(value) if quoted["escaped"] else value
                if not (end := _ENV_END.match(text, quoted.end())):
                    raise mistake("goes on after its closing quote. Put the whole value inside the quotes.")
            elif text.startswith(("'", '"', "“"), key.end()) or not (end := _ENV_PLAIN.match(text, key.end())):
                raise mistake("has a quote that is never closed. Close it, or take it out.")
            else:
                value = end[1].strip()
            env[key[1] or key[2]] = value
        at = end.end()
    return env


def _unescaped(text: str) -> str:
    letters = {escape: letter for letter, escape in _ESCAPES.items()}
    return re.sub(r"\\u([0-9a-f]{4})|\\.", lambda it: chr(int(it[1], 16)) if it[1] else letters.get(it[0], it[0]), text)
