"""An example's server as a proposal: each of its blanks becomes an input."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import count

from mcp_desk.base.dirs import Dirs
from mcp_desk.base.errors import UsageError
from mcp_desk.base.patterns import lazy_regex
from mcp_desk.base.wording import listing
from mcp_desk.hosts.entries.dialect import texts, with_texts
from mcp_desk.hosts.entries.words import folder_in, script_in
from mcp_desk.importing.examples.adapting import adapted, passed_on
from mcp_desk.importing.proposal import Answers, Input, Proposal
from mcp_desk.servers.blanks import Span, blanks_in, is_secret_name, path_blank
from mcp_desk.servers.placeholders import PLACEHOLDER
from mcp_desk.servers.server import Server

_LONGEST_VALUE = 20_000
_MARK = lazy_regex("\0([^\0]*)\0")
"""Stands for an input, by its key. No server's own text holds a NUL."""
_HOSTS_OWN = lazy_regex(r"\$\{(?:input|config|command|user_config)[:.]([^{}]+)\}|\{file:([^{}]+)\}")
_PROJECT = lazy_regex(r"\$\{(?:workspaceFolder|workspaceRoot|cwd|PWD|CLAUDE_PROJECT_DIR)\}")
_NAMED = lazy_regex(r"((?:--?[\w-]+=)?([\w.-]+)(?:=|: ?(?![/\\])))(.*)", re.DOTALL)
_FILLER = {"your", "my", "here", "goes", "insert", "enter", "paste", "put", "the", "replace", "with", "me"}


@dataclass(frozen=True)
class Example:
    """A server as someone wrote it down for others."""

    server: Server
    source: str
    named: bool = True
    """False if its name is only our suggestion."""
    declared: Mapping[str, Input] = field(default_factory=dict)
    """What each ${input:ID} asks for."""
    notes: tuple[str, ...] = ()
    description: str = ""


def proposed(example: Example, dirs: Dirs) -> Proposal:
    if any(len(text) > _LONGEST_VALUE or "\0" in text for text in texts(example.server)):
        raise UsageError(f"A value of {example.server.name} is over 20,000 characters, or holds a NUL. Take it out.")
    notes = list(example.notes)
    server = adapted(example.server, dirs, notes)
    form = _Form(example.declared)
    template = form.marked(server, dirs)
    used = (found for text in texts(template) for found in PLACEHOLDER.finditer(text) if found["default"] is None)
    known = [name for name, value in server.env.items() if not PLACEHOLDER.fullmatch(value)]
    if unset := [*dict.fromkeys(it["name"] for it in used if it["name"] not in known and it["name"] not in dirs.env)]:
        notes.append(f"It takes {listing(unset)} from your environment at each start. Here, that is not set.")
    inputs = tuple(form.inputs.values())
    return Proposal(
        server.name, example.source, lambda answers: _built(template, answers), inputs, example.description, (*notes,)
    )


def _built(template: Server, answers: Answers) -> Server:
    def has(text: str) -> bool:
        return all(answers.get(key) for key in _MARK.findall(text))

    def filled(text: str) -> str:
        return _MARK.sub(lambda found: "".join(answers.get(found[1], ())[:1]), text)

    kept = replace(
        template,
        args=tuple(filter(has, template.args)),
        env={name: value for name, value in template.env.items() if has(value)},
        headers={name: value for name, value in template.headers.items() if has(value)},
    )
    return with_texts(kept, filled)


class _Form:
    def __init__(self, declared: Mapping[str, Input]) -> None:
        self._declared = declared
        self.inputs: dict[str, Input] = {}

    def marked(self, server: Server, dirs: Dirs) -> Server:
        command, args = self._text("", server.command, path="PROGRAM"), self._args(server.args)
        env = {name: self._text(name, value) for name, value in server.env.items()}
        for name in passed_on(server):
            if name not in env:
                default = (f"${{{name}}}",) if name in dirs.env else ()
                about = "The container is given this variable."
                env[name] = self._mark(Input(name, name, about, secret=is_secret_name(name), default=default))
        cwd = self._text("", server.cwd)
        if not cwd and (script := _relative_script([command, *args])):
            about = f"Where it starts, so that it finds {script}. Without one, your home folder."
            cwd = self._mark(Input("FOLDER", "Folder", about, "folder", required=False))
        headers = {name: self._text(name, value) for name, value in server.headers.items()}
        options = replace(server.options, env_file=self._text("", server.options.env_file))
        url = self._text("URL", server.url)
        return Server(server.name, command, args, env, cwd, server.transport, url, headers, options)

    def _args(self, args: tuple[str, ...]) -> tuple[str, ...]:
        marked: list[str] = []
        for before, arg in zip(("", *args), args, strict=False):
            flag = before if re.fullmatch(r"--[\w-]+", before) and before not in ("--mount", "--volume") else ""
            named = None if arg.startswith("type=bind") else _NAMED.fullmatch(arg)
            prefix, name, value = named.groups() if named else ("", flag, arg)
            marked.append(prefix + self._text(name, value))
        # In a list of example folders at the end, one is enough.
        for at in range(len(marked) - 1, 0, -1):
            pair = [self.inputs[found[1]] for text in marked[at - 1 : at + 1] if (found := _MARK.fullmatch(text))]
            if len(pair) < 2 or pair[0] == pair[1] or not all(each.key.startswith("FOLDER") for each in pair):
                break
            self.inputs[pair[1].key] = replace(pair[1], required=False)
        return tuple(marked)

    def _text(self, name: str, text: str, path: str = "") -> str:
        """With a mark in the place of each blank."""
        if _HOSTS_OWN.search(text) or _PROJECT.search(text):
            project = Input("PROJECT", "Project folder", "The folder that it works in.", "folder")
            text = _PROJECT.sub(lambda _: self._mark(project), text)
            return _HOSTS_OWN.sub(lambda found: self._mark(self._hosts_own(name, found)), text)
        if span := path_blank(text):
            return self._replaced(text, [(span, _path_input(name, text[slice(*span)], path))])
        spans = blanks_in(name, text)
        return self._replaced(text, ((span, _input(name, text, span, alone=len(spans) == 1)) for span in spans))

    def _hosts_own(self, name: str, found: re.Match[str]) -> Input:
        if found[2]:
            key = _key(name) or "VALUE"
            return Input(key, key, f"What the file {found[2]} holds.", secret=True)
        key = re.sub(r"[=\s]", "_", found[1])
        wanted = self._declared.get(found[1]) or Input(key, key)
        return replace(wanted, key=key, secret=wanted.secret or is_secret_name(key) or is_secret_name(name))

    def _replaced(self, text: str, blanks: Iterable[tuple[Span, Input]]) -> str:
        parts, done = [], 0
        for (start, end), wanted in blanks:
            parts += [text[done:start], self._mark(wanted)]
            done = end
        return "".join([*parts, text[done:]])

    def _mark(self, wanted: Input) -> str:
        """The same blank under the same name is asked for once."""
        if len(self.inputs) > 100:
            raise UsageError("That server has over 100 blanks to fill in. Fill them in first.")
        for number in count(1):
            key, label = (wanted.key, wanted.label) if number == 1 else (f"{wanted.key}_{number}", "")
            numbered = replace(wanted, key=key, label=label or f"{wanted.label} {number}")
            there = self.inputs.setdefault(key, numbered)
            if replace(there, secret=numbered.secret) == numbered:
                self.inputs[key] = replace(there, secret=there.secret or numbered.secret)
                break
        return f"\0{key}\0"


def _input(name: str, text: str, span: Span, *, alone: bool) -> Input:
    before, blank = text[: span[0]], text[slice(*span)]
    if inner := re.search(r"""([\w-]+)["']?(?:=|: ?["']?)(?:Bearer )?\Z""", before[-100:]):  # a query, or JSON
        name, alone = ("" if "://" in before and inner[0].endswith(":") else inner[1]), True
    elif "://" in before or not alone:
        name = ""
    words = [word for word in re.findall(r"[^\W_]+", blank) if word.lower() not in _FILLER]
    said = "" if re.search(r"(?i)xxx|\*|\.\.\.|…|://", blank) else "_".join(words[:5])
    signs = name.lower() == "authorization" or before.lower().endswith("bearer ")
    key = (_key(said) or "TOKEN") if signs else _key(name) or _key(said) or ("URL" if "://" in blank else "VALUE")
    secret = signs or is_secret_name(name) or is_secret_name(said) or bool(re.search(r"://[^/]*:[^/]*@", blank))
    if not secret and re.search(r"(?i)(^|_)(path|dir|directory|folder|file)(_|$)", said) and blank == text:
        return _path_input(name, blank, "")
    return Input(key, key, secret=secret, example=blank)


def _path_input(name: str, path: str, key: str) -> Input:
    is_file = key or re.search(r"(?i)\w\.\w{1,8}>?\Z|(?<![a-z])file(?![a-z])", f"{name} {path}".replace("_", " "))
    kind = "file" if is_file else "folder"
    own = _key(name)
    key = own or key or kind.upper()
    return Input(key, own or key.capitalize(), kind="file" if is_file else "folder", example=path)


def _key(name: str) -> str:
    """A variable keeps its spelling."""
    return (
        name if re.fullmatch(r"[A-Z]\w*_\w+", name) and name.isupper() else re.sub(r"\W+", "_", name).strip("_").upper()
    )


def _relative_script(words: list[str]) -> str:
    at = 0 if words[0].startswith(("./", ".\\")) else folder_in(words) or script_in(words)
    return "" if at is None or re.match(r"[/\\~$%\0]|[A-Za-z]:", words[at]) else words[at]
