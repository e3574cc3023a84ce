"""Moving a server to a newer version of its entry.

Answers are not stored, as some are secrets and any may have been edited since. They are read back from the server.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
lazy from difflib import SequenceMatcher
lazy from urllib.parse import urlsplit

from mcp_desk.base.dirs import Dirs
from mcp_desk.base.errors import UsageError
from mcp_desk.base.wording import printable
from mcp_desk.importing import adding
from mcp_desk.importing.proposal import Answers, Proposal
from mcp_desk.registry.entry import Entry
from mcp_desk.registry.merging import merged
from mcp_desk.registry.ways import opened, proposal_for, ways_of
from mcp_desk.servers.commandline import join
from mcp_desk.servers.concealing import with_secrets
from mcp_desk.servers.server import Server

_MARK = re.compile(r"zqx[0-9a-f]*xqz")
"""Stands for an answer. It is plain letters, so that no quoting changes it."""


class Update:
    """Making one changes nothing, but may download a bundle. It raises `DeskError` if no update can be made."""

    def __init__(self, server: Server, entry: Entry, dirs: Dirs) -> None:
        self.server, self.entry, self._dirs = server, entry, dirs
        origin = server.options.origin
        assert origin
        self.origin = origin
        old = _closest(ways_of(origin.document, dirs), server, origin.way)
        offered = proposal_for(entry, origin.registry, dirs)
        new = old and _closest((offered, *offered.ways), _marked(old), origin.way)
        if not (old and new):
            lack = f"Version {entry.version} no longer comes as “{origin.way}”"
            raise UsageError(f"{lack}, so {server.name} cannot be updated. Add it anew from Discover.")
        old, new = opened(old), opened(new)
        found = _answers_in(server, old)
        self._secrets = [found[each.key][0] for each in old.inputs if each.secret and each.key in found]
        # A required answer that cannot be found was edited away. A mark in both versions keeps that edit.
        had = {each.key: (_mark(each.key),) if each.required else () for each in old.inputs} | found
        kept = {each.key: had.get(each.key, each.default) for each in new.inputs}
        before = old.build(had)

        def merge(answers: Answers) -> tuple[Server, list[str]]:
            fresh = new.build({**kept, **answers})
            after, notes = merged(before, server, fresh)
            return replace(after, options=replace(after.options, origin=fresh.options.origin)), notes

        needed = [each for each in new.inputs if each.required]
        after, notes = merge({each.key: (_mark(each.key),) for each in needed if not kept[each.key]})
        if urlsplit(after.url).netloc != urlsplit(server.url).netloc and not _MARK.search(after.url):
            notes.append("The new version is at another host, which will be sent the same headers.")
        text = str(after.to_json())
        self.proposal = Proposal(
            server.name,
            new.source,
            lambda answers: merge(answers)[0],
            tuple(each for each in needed if _mark(each.key) in text or not kept[each.key]),
            notes=(*notes, *new.notes),
            prepare=new.prepare,
        )
        """Its inputs are only those that still need an answer."""

    def diff(self, answers: Answers) -> str:
        """The old settings against the new, with secrets masked."""
        old = self._lines(with_secrets(self.server, lambda _: adding.MASK))
        new = self._lines(adding.preview(self.proposal, answers))
        lines = []
        for kind, start, end, first, last in SequenceMatcher(None, old, new).get_opcodes():
            lines += [f"{' ' if kind == 'equal' else '-'} {line}" for line in old[start:end]]
            lines += [f"+ {line}" for line in new[first:last] if kind != "equal"]
        return "\n".join(lines)

    def finished(self, answers: Answers, *, plain: bool = False) -> Server:
        """The server to save. This may take long, and wait for the keychain."""
        plain = plain or not any(each.secret for each in self.proposal.inputs)  # old ones stay where they are
        return adding.finished(self.proposal, answers, self._dirs, plain=plain)

    def _masked(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, adding.MASK)
        return printable(text).replace("\n", "\\n")  # or a value could pass for a line

    def _lines(self, server: Server) -> list[str]:
        command = join([self._masked(word) for word in (server.command, *server.args)], self._dirs.system)
        rest = [server.url, server.cwd and f"Folder: {server.cwd}"]
        rest += (f"{key}={value}" for key, value in server.env.items())
        rest += (f"{key}: {value}" for key, value in server.headers.items())
        return ([] if server.remote else [command]) + [self._masked(line) for line in rest if line]


def _mark(key: str) -> str:
    return f"zqx{key.encode(errors='replace').hex()}xqz"


def _marked(way: Proposal) -> Server:
    return way.build({each.key: (_mark(each.key),) for each in way.inputs})


def _closest(ways: Sequence[Proposal], server: Server, source: str) -> Proposal | None:
    """Of those of the same kind. A remote server may have changed its transport."""

    def likeness(way: Proposal) -> tuple[bool, float]:
        one, other = (" ".join((each.url, *each.args))[:1000] for each in (server, _marked(way)))
        return way.source == source, SequenceMatcher(None, one, other, autojunk=False).ratio()

    kind = source.partition(" (")[0]
    return max((way for way in ways if way.source.partition(" (")[0] == kind), key=likeness, default=None)


def _answers_in(server: Server, way: Proposal) -> dict[str, tuple[str, ...]]:
    """One for each input at most: any further ones count as edits, and are kept as such."""
    template, keys = _marked(way), {_mark(each.key): each.key for each in way.inputs}
    found: dict[str, tuple[str, ...]] = {}

    def read(pattern: str, text: str) -> bool:
        """By hand, since a regular expression with many gaps can take for ever."""
        first, *rest = _MARK.split(pattern)
        if not (rest and text.startswith(first) and (text := text[len(first) :]).endswith(rest[-1])):
            return False
        text, values = text.removesuffix(rest[-1]), []
        for between in rest[:-1]:
            if (at := text.find(between, 1)) < 0:
                return False
            values.append(text[:at])
            text = text[at + len(between) :]
        for mark, value in zip(_MARK.findall(pattern), (*values, text), strict=True):
            if value and mark in keys:
                found.setdefault(keys[mark], (value,))
        return True

    read(template.url, server.url)
    for patterns, texts in ((template.env, server.env), (template.headers, server.headers)):
        for key, pattern in patterns.items():
            read(pattern, texts.get(key, ""))
    blocks = SequenceMatcher(None, template.args, server.args, autojunk=False).get_opcodes()
    for _, start, end, first, last in (block for block in blocks if block[0] == "replace"):
        for at in range(start, end):
            pattern = template.args[at]
            if at > start and template.args[at - 1].startswith("-") and not _MARK.search(template.args[at - 1]):
                continue  # the value of an option that was left out
            bare = _MARK.fullmatch(pattern)
            places = (place for place in range(first, last) if not (bare and server.args[place].startswith("-")))
            first = next((place + 1 for place in places if read(pattern, server.args[place])), first)
    return found
