"""A schema's regular expressions, which are ECMA-262 and may be written to run for ever."""

import re
import time
from functools import lru_cache
from typing import Any

lazy import regex

_SECONDS = 0.04
_MOST_REPEATS = 20_000  # the engine unrolls counted repeats while it compiles, where no timeout applies
_TOKEN = re.compile(r"\\(?:[upP]\{\w[\w=]*\}|k<\w+>|c[A-Za-z]|.)|\[\^?\]?|\{[0-9]+(?:,[0-9]*)?\}|.", re.DOTALL)
_SETS = {r"\d": "[0-9]", r"\D": "[^0-9]", r"\w": "[A-Za-z0-9_]", r"\W": "[^A-Za-z0-9_]"}
_OUTSIDE_SETS = {
    "$": r"\Z",
    ".": r"[^\n\r\u2028\u2029]",
    "[^]": r"[\s\S]",
    "[]": "(?!)",
    r"\b": r"(?a:\b)",
    r"\B": r"(?a:\B)",
}


def search(pattern: str, text: str) -> bool | None:
    """None when there is no telling: the pattern is broken or takes too long."""
    compiled, allowed = _compile(pattern), _SECONDS
    while compiled:
        began = time.thread_time()
        try:
            return bool(compiled.search(text, timeout=allowed))
        except MemoryError:
            break
        except TimeoutError:
            # The engine's clock runs on while this thread waits for its turn, and a verdict must not go by the load.
            if time.thread_time() - began >= _SECONDS * 0.75:
                break
            allowed *= 2
    return None


@lru_cache(maxsize=512)
def _compile(pattern: str) -> Any:
    try:
        return regex.compile(_translate(pattern), regex.V1) if len(pattern) <= _MOST_REPEATS else None
    except regex.error, ValueError, IndexError, RecursionError, OverflowError:
        return None


def _translate(pattern: str) -> str:
    out: list[str] = []
    sizes, last = [0], 1  # the unrolled size of each open group, and of what a count would repeat
    in_set = False
    tokens = _TOKEN.findall(pattern)
    for index, token in enumerate(tokens):
        if token.startswith(r"\u{"):
            out.append(rf"\U{int(token[3:-1], 16):08x}")
        elif token.startswith(r"\k<"):
            out.append(f"(?P={token[3:-1]})")
        elif token.startswith(r"\c") and len(token) == 3:
            out.append(rf"\x{ord(token[2]) % 32:02x}")
        elif token in _SETS:
            out.append(_SETS[token])
        elif in_set:
            in_set = token not in ("]", "[]", "[^]")
            beside = (tokens[index - 1], *tokens[index + 1 : index + 2])
            dash = token == "-" and (out[-1] == "-" or any(each in _SETS for each in beside))
            out.append("\\" + token if dash or token[0] in "[&|~" else token)
        else:
            in_set = token in ("[", "[^")
            out.append(_OUTSIDE_SETS.get(token, token))
            if token == "(":
                sizes.append(0)
            elif token[0] == "{" and len(token) > 1:
                sizes[-1] += last * int(token[1:-1].split(",")[0])
            else:
                last = sizes.pop() if token == ")" else 1
                sizes[-1] += last
            if sizes[-1] > _MOST_REPEATS:
                raise ValueError("too many repeats")
    return "".join(out)
