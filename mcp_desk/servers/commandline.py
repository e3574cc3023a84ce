"""A server's command line as people paste it, and back to text. No shell is ever run."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from mcp_desk.base.dirs import System
from mcp_desk.base.errors import UsageError
from mcp_desk.base.patterns import lazy_regex
from mcp_desk.servers.placeholders import PLACEHOLDER

_NAME = r"[A-Za-z_][A-Za-z0-9_]*"
_ASSIGNMENT = lazy_regex(rf"(?:\$(?i:env):(?=\w+ *=)|(?=\w+=))({_NAME})")
_SETTERS = ("env", "export", "set")
_FENCE = lazy_regex(r"\A```\w*\r?\n(.*)```\Z|\A`([^`]+)`\Z", re.DOTALL)
_PROMPT = r"(?:(?:[$%>❯]|PS [^>\n]*>)[^\S\n]+|[A-Z]:\\[^>\n\"]*(?<! )>)"
_GAP = r"(?:[\\^`](?:[^\S\n]*\n(?:>+ )?|\s|\Z)|[^\S\n]|[\u200b\ufeff]|#.*)+"
_WINDOWS_PATH = r"[A-Za-z]:\\|\.\.?\\|\\\\\w"
_CLOSERS = {'"': '"', "'": "'", "“": '”“"', "”": '”“"', "„": '”“"', "‘": "’‘'"}
_POWERSHELL_APOSTROPHE = "['‘’‚‛]"


@dataclass(frozen=True)
class Pasted:
    command: str = ""
    args: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    cwd: str = ""


class _Word(NamedTuple):
    text: str
    typed: str
    """With its quotes, which keep a word from being read as `cd` or as an assignment."""


def split(text: str, system: System) -> Pasted:
    """Read one command, after any `cd` and assignments. Raises `UsageError` for what only a shell could do."""
    text = _FENCE.sub(r"\1\2", text.strip())
    if re.match(r'[{[]|"[^"]*"\s*:', text):
        raise UsageError("That is a piece of a config file. Enter its command, arguments and environment one by one.")
    first, *others = commands(text, system) or [Pasted()]
    if others:
        raise _needs_shell("A second command (after &&, ; or a line break)", "Keep only the server's own")
    if not first.command and (first.env or first.cwd):
        raise UsageError("There is no program to start in that command line. Add it, as in “npx -y some-server”.")
    return first


def commands(text: str, system: System, *, blanks: bool = False) -> list[Pasted]:
    """Each command of a few lines of shell. Settings that no command follows come last, with no program.

    With `blanks`, a README's <placeholder> is part of a word.
    """
    exported: dict[str, str] = {}
    cwd = ""
    found: list[Pasted] = []
    statements = _Reader(text, system == "windows", blanks).statements()
    for statement in statements:
        # A shell would fill these from the lines above, while a launch sees only the machine's variables.
        words = [_Word(PLACEHOLDER.sub(lambda it: exported.get(it["name"], it[0]), w.text), w.typed) for w in statement]
        first, *rest = words
        env: dict[str, str] = {}
        line: list[str] = []
        if first.typed == "cd" and rest and not cwd:
            cwd, words = " ".join(word.text for word in rest if word.typed.lower() != "/d"), []
        quoted_too = first.typed.lower() in _SETTERS and bool(rest and _ASSIGNMENT.match(rest[0].text))
        for word in rest if quoted_too else words:
            if not line and (assigned := _ASSIGNMENT.match(word.text if quoted_too else word.typed)):
                env[assigned[1]] = word.text.partition("=")[2]
            else:
                line.append(word.text)
        if line:
            found.append(Pasted(line[0], tuple(line[1:]), exported | env, cwd))
        else:
            exported.update(env)
            found += [Pasted("", (), exported, cwd)] if statement is statements[-1] else []
    return found


def _needs_shell(what: str, fix: str) -> UsageError:
    return UsageError(f"{what} needs a shell, and servers are started without one. {fix}, or use a script.")


class _Reader:
    """Reads what sh, cmd and PowerShell have in common, and where they differ, what the writer plainly meant."""

    def __init__(self, text: str, windows: bool, blanks: bool) -> None:
        self._text, self._windows, self._blanks, self._at = text, windows, blanks, 0
        self._in_path = False

    def statements(self) -> list[list[_Word]]:
        statements: list[list[_Word]] = []
        while self._at < len(self._text):
            self._take(rf"[\s\u200b\ufeff]*{_PROMPT}?(?:& +)?")  # & is how PowerShell starts a quoted program
            words = []
            while self._take(f"(?:{_GAP})?") and not self._take(r"&&|[;\n]|\Z"):
                start = self._at
                words.append(_Word(self._word(), self._text[start : self._at]))
            statements += [words] if words else []
        return statements

    def _sees(self, pattern: str) -> re.Match[str] | None:
        return re.compile(pattern).match(self._text, self._at)

    def _take(self, pattern: str) -> re.Match[str] | None:
        if found := self._sees(pattern):
            self._at = found.end()
        return found

    def _word(self) -> str:
        if dash := self._sees(r"[–—]-?[A-Za-z][\w-]*"):
            raise UsageError(f"“{dash[0]}” starts with a long dash, as web pages print it. Type - or -- in its place.")
        self._in_path = bool(self._sees(rf"(?:[\w-]+=)?[\"“]?(?:{_WINDOWS_PATH})"))
        start = self._at
        assigned = self._take(rf"\$(?i:env):({_NAME}) *= *")
        parts = [f"{assigned[1]}="] if assigned else []
        while not self._sees(r"\s|&&|\Z|;(?!\S)" if self._windows else r"\s|&&|\Z|;"):
            # An apostrophe inside a word is one, as in C:\Users\O'Brien, except to a POSIX shell.
            opens = self._at == start or self._text[self._at - 1] in "=\"'"
            if quote := self._take(
                "[\"“”„'‘]" if opens else '["“”„]' if self._windows or self._in_path else "[\"“”„']"
            ):
                parts.append(self._quoted(quote[0]))
            else:
                parts.append(self._bare())
        return "".join(parts)

    def _bare(self) -> str:
        if plain := self._take(r"[\w./:@,+-]+"):
            return plain[0]
        if self._take(r"[\u200b\ufeff]|[\^`][^\S\n]*\n") or (not self._in_path and self._take(r"\\\r?\n")):
            return ""
        if self._windows and (escaped := self._take(r"\^([&|<>^()%])|`([\"'`$ ])")):
            return escaped[0][1]
        # Nobody escapes a letter, so a backslash before one is part of a path.
        if not (self._windows or self._in_path) and (escaped := self._take(r"\\(\W)")):
            return escaped[1]
        if blank := self._take(r"<[A-Za-z][^<>\n]*>"):
            if self._blanks:
                return blank[0]
            raise UsageError(f"{blank[0]} is a blank to fill in. Put your own value in its place.")
        if sign := self._sees(r"\|\||[|&<>]"):
            what = {"|": "A pipe", "||": "A second command", "&": "A background job"}.get(sign[0], "A redirect")
            raise _needs_shell(f"{what} ({sign[0]})", "Put the argument in quotes if the sign is part of it, drop it")
        if self._sees(r"\$'") and not self._windows:
            raise _needs_shell("$'…' quoting", "Use plain quotes")
        return self._expanded()

    def _quoted(self, opener: str) -> str:
        start, parts = self._at, []
        while self._at < len(self._text):
            if self._windows and (twice := self._take(f"({_POWERSHELL_APOSTROPHE})\\1" if opener in "'‘" else '""')):
                parts.append(twice[0][0])
            elif self._take(f"[{_CLOSERS[opener]}]"):
                return "".join(parts) if opener.isascii() else "".join(parts).replace("\xa0", " ")
            elif plain := self._take(r"(?s)[\w ./-]+|." if opener in "'‘" else r"[\w ./-]+"):
                parts.append(plain[0])
            elif self._windows and (escaped := self._take(r"`[\"`$]")):
                parts.append(escaped[0][1])
            elif not (self._windows or self._in_path) and (escaped := self._take(r"\\(?:([\"\\$`])|\r?\n)")):
                parts.append(escaped[1] or "")
            else:
                parts.append(self._expanded())
        line = self._text.count("\n", 0, start)
        column = start - self._text.rfind("\n", 0, start) - 1
        where = f"line {line + 1}, column {column}" if line else f"column {column}"
        raise UsageError(f"The quote {opener} at {where} is never closed. Close it, or take it out.")

    def _expanded(self) -> str:
        """The next piece of text that is outside quotes or in double ones."""
        if self._windows or self._in_path:
            if (slashes := self._take(r'\\+(?=")')) is not None:
                pairs, odd = divmod(len(slashes[0]), 2)
                if odd and self._in_path and self._sees(r'"(?!\S)'):  # "C:\My Files\" is meant as it looks
                    return slashes[0]
                self._at += odd
                return "\\" * pairs + '"' * odd
            if slashes := self._take(r"\\+(?:\$(?!\{|(?i:env):))?"):  # as in C:\$Recycle.Bin
                return slashes[0]
        if sign := self._sees(r"\$\(|`"):
            raise _needs_shell(f"Command substitution ({sign[0]}…)", "Put the value itself in its place")
        if braces := self._take(r"\$\{[^}]*\}?"):
            if not re.fullmatch(r"\$\{[\w.]+(?::[\w.-][^$`]*)?\}", braces[0]):
                raise _needs_shell("This kind of ${…}", "Write ${NAME} or ${NAME:-default}")
            return braces[0]
        variable = self._take(rf"\$(?:(?i:env):)?({_NAME})")
        if self._windows and not variable:  # but not the %C3%A9 of an address or the %Y%m of a date
            variable = self._take(rf"%(?![0-9A-Fa-f]{{2}}\w*%[0-9A-Fa-f]{{2}}|\w%)({_NAME})%")
        if variable:
            return f"${{{variable[1]}}}"
        start = self._at
        self._at += 2 if self._text.startswith("$$", start) else 1
        return self._text[start : self._at]


def join(words: Sequence[str], system: System) -> str:
    """A line that `split` reads back exactly, for sh or PowerShell. With plain words it also suits cmd."""
    quote = _for_powershell if system == "windows" else _for_sh
    parts = [quote(word) for word in words]
    if words and parts[0] == words[0] and ("=" in words[0] or words[0].lower() in ("cd", "%", *_SETTERS)):
        parts[0] = f"'{words[0]}'"
    # PowerShell needs & before a quoted program. cmd refuses a line that starts so, where it would misread the quotes.
    if system == "windows" and words:
        misread = any(part.startswith("'") and re.search(r'[&|<>^%"\r\n]', part) for part in parts)
        return " ".join(["&", *parts] if misread or parts[0] != words[0] else parts)
    return " ".join(parts)


def _for_sh(word: str) -> str:
    if re.fullmatch(r"~(?:/[\w@%+=:,./-]*)?", word):  # the shell should fill ~ and ${NAME}, as a launch does
        return word
    if "$" in word and re.fullmatch(rf"(?:[\w @%+=:,./-]|\$\{{{_NAME}\}})+", word):
        return f'"{word}"'
    return shlex.quote(word)


def _for_powershell(word: str) -> str:
    # Outside quotes PowerShell splits -a.b at the point, and takes @name for a variable.
    if re.fullmatch(r"(?!-[^-].*[.:]|@\w*\Z|\\\Z)[\w@+=:./\\~-]+", word):
        return word
    if word.isprintable() and not re.search(r'[$`%!"“”„]|\\\Z|\A\Z', word):
        return f'"{word}"'
    return "'" + re.sub(_POWERSHELL_APOSTROPHE, r"\g<0>\g<0>", word) + "'"
