"""Whatever was pasted or dropped, as the servers that it describes. Nothing is started, fetched or written."""

import json
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO
lazy from textwrap import dedent
lazy from urllib.request import url2pathname

from mcp_desk.base.dirs import Dirs
from mcp_desk.base.errors import UsageError
from mcp_desk.base.exact_json import Json
from mcp_desk.base.patterns import lazy_regex
from mcp_desk.hosts.formats.editor import Flaw
from mcp_desk.hosts.formats.toml_editor import TomlEditor
from mcp_desk.hosts.formats.yaml_editor import YamlEditor
from mcp_desk.importing import scripts
from mcp_desk.importing.examples import lines, links, loose_json
from mcp_desk.importing.examples.asking import Example, proposed
from mcp_desk.importing.examples.lines import NoServer
from mcp_desk.importing.examples.snippets import MOST_SERVERS, examples_in
from mcp_desk.importing.proposal import Proposal
from mcp_desk.servers.launch import at_home
from mcp_desk.servers.naming import suggest_name
lazy from mcp_desk.importing import server_json
lazy from mcp_desk.importing.bundles import bundle

LARGEST = 2**20
_TOO_LARGE = "That is over 1 MiB, the most that can be imported. Give only the part with the servers."
_FENCE = lazy_regex(r"(?m)^([ \t>]*+(?:(?:[-*]|\d+\.) +)?)(?:`{3,}+|~{3,}+)[^\S\n]*+([\w-]*+)[^`\n]*+$")
_READ = lazy_regex(
    r"|json\w*|js|javascript|toml|ya?ml|te?xt|plain\w*|(?:ba|z|fi)?sh|shell\S*|console|cmd|bat|p\w*sh\w*|ps1?"
)
_TOML = lazy_regex(r"""(?m)^[ \t]*+(?:\[\[?["']?mcp_?[sS]ervers\b|(?:command|url|mcp_servers\S*) += )""")
_YAML = lazy_regex(r"(?m)^[ \t]*+(?:- )?(?:extensions|mcp_?[sS]ervers|command|cmd|url|uri):(?: |$)")
_ADDRESS = lazy_regex(r"(?i)<?(https?://\S+?)>?|((?:localhost|127\.0\.0\.1):\d+(?:/\S*)?)")
_Found = Example | Proposal


def understand(text: str, dirs: Dirs) -> list[Proposal]:
    """At least one. Raises `UsageError` with the cause."""
    if len(text) > LARGEST:
        raise UsageError(_TOO_LARGE)
    if path := _path_in(text.strip(), dirs):
        return understand_file(path, dirs)
    return _in_text(text, dirs)


def understand_file(path: Path, dirs: Dirs) -> list[Proposal]:
    path = Path(os.path.abspath(path))  # noqa: PTH100 (symlinks must stay)
    try:
        if path.is_dir():
            return [scripts.of_folder(path, dirs)]
        if path.exists() and not path.is_file():
            raise UsageError(f"{path} is not an ordinary file. Pipe it in, or paste its text.")
        if path.suffix.lower() in (".mcpb", ".dxt", ".zip"):
            return [bundle.proposal(path, dirs)]
        with path.open("rb") as file:
            script = scripts.of_file(path, dirs)
            return [script] if script else _in_text(text_of(file), dirs)
    except OSError as error:
        raise UsageError(f"{dirs.short(path)} cannot be read: {error.strerror}. Check the path.") from None


def text_of(file: BinaryIO) -> str:
    if len(data := file.read(LARGEST + 1)) > LARGEST:
        raise UsageError(_TOO_LARGE)
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeError:
        raise UsageError("That is not UTF-8 text, a script, a program or a bundle. Save text as UTF-8.") from None


def _path_in(text: str, dirs: Dirs) -> Path | None:
    if "\n" in text or len(text) > 4096:
        return None
    if text.startswith("file://"):
        return Path(url2pathname(text.removeprefix("file://").removeprefix("localhost")))
    # A terminal pastes a dropped file with its spaces escaped, or in quotes.
    paths = (Path(at_home(each, dirs)) for each in (text.strip("\"'"), text.replace("\\ ", " ")))
    return next((path for path in paths if path.is_absolute() and os.path.lexists(path)), None)


def _in_text(text: str, dirs: Dirs) -> list[Proposal]:
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    if not text.strip():
        raise UsageError("There is nothing to import. Give a config snippet, a command, an address or an install link.")
    if "\0" in text:
        raise UsageError("That is not text: it holds a NUL character. Copy it again.")
    fenced = list(_fenced(text))
    blocks: list[list[_Found]] = []
    faults: list[UsageError] = []
    for line, block in fenced or [(0, text)]:
        try:
            blocks.append(_in_block(block, dirs))
        except Flaw as flaw:
            faults.append(UsageError(f"That cannot be read, at {flaw.moved(line)}."))
        except UsageError as error:
            faults.append(error)
    if fenced or not blocks:
        for link in links.links_in(text):
            try:
                blocks.append(list(links.examples_of_link(link, dirs)))
            except UsageError as error:
                faults.append(error)
    if not (blocks or fenced) and all(isinstance(fault, NoServer) for fault in faults):
        blocks = _in_sentences(text, dirs)
    serious = [fault for fault in faults if not isinstance(fault, NoServer)]
    if not blocks:
        raise UsageError((serious or faults)[0].message)
    return _gathered(blocks, dirs, tuple(f"A part was left out. {fault.message}" for fault in serious[:3]))


def _fenced(text: str) -> Iterator[tuple[int, str]]:
    """Each block that may hold a server, and the number of lines before it. A copy may lack a fence at either end."""
    fences = list(_FENCE.finditer(text))
    if len(fences) == 1 and not text[fences[0].end() :].strip():
        yield 0, text[: fences[0].start()]
        return
    line, counted = 0, 0
    for opening, closing in zip(fences[::2], [*fences[1::2], None], strict=False):
        line, counted = line + text.count("\n", counted, opening.end()), opening.end()
        block = text[opening.end() + 1 : closing.start() if closing else len(text)]
        if _READ.fullmatch(opening[2].lower()):
            yield line + 1, re.sub(r"(?m)^[ \t]*>", " ", block) if ">" in opening[1] else block


def _in_block(block: str, dirs: Dirs) -> list[_Found]:
    bare = block.strip(" \t\n\xa0\u200b")
    if inline := re.fullmatch(r"(`+)(?:json\b)?([^`]+)\1", bare):
        block = bare = inline[2].strip()
    if links.LINK.match(bare):
        return [each for link in links.links_in(bare) for each in links.examples_of_link(link, dirs)]
    if address := _ADDRESS.fullmatch(bare):
        return [links.example_of_address(address[1] or f"http://{address[2]}", dirs)]
    documents = None if re.search(r"(?m)^[^\n{\"]{0,40}(?: mcp add|--add-mcp)", bare) else _documents(block)
    if documents is None:
        return list(lines.examples_of(block, dirs))
    if not (found := [each for document in documents for each in _in_document(document, dirs)]):
        raise NoServer('There is no server in that: no entry has a "command" or a "url". Copy the whole snippet.')
    return found


def _documents(block: str) -> list[Json] | None:
    """None if it is no kind of config."""
    toml, yaml, start = _TOML.search(block), _YAML.search(block), loose_json.START.search(block)
    if start and not any(other and other.start() < start.start() for other in (toml, yaml)):
        return list(loose_json.documents(block))
    if not (toml or yaml):
        return None
    block = re.sub(r"(?m)^[ \t]*(?:\.\.\.|…)[ \t]*$", "", dedent(block.replace("\xa0", " ")))
    if '"' not in block:
        block = re.sub("[“”]", '"', block)
    if toml:  # in single quotes, a path's backslashes are no escapes
        block = re.sub(r'''"([A-Za-z]:\\(?!\\)[^"'\n]*)"''', r"'\1'", block)
    parsed = (TomlEditor() if toml else YamlEditor()).parse(block, ())
    if parsed.ambiguity:
        raise parsed.ambiguity
    return [parsed.entries]


def _in_document(document: Json, dirs: Dirs) -> list[_Found]:
    if isinstance(document, dict):
        if "manifest_version" in document or "dxt_version" in document:
            raise UsageError("That is a bundle's manifest, without the bundle's files. Give the .mcpb file itself.")
        inner = document["server"] if isinstance(document.get("server"), dict) else document
        listed = any(isinstance(inner.get(key), list) for key in ("packages", "remotes"))
        if listed or "server.schema" in str(inner.get("$schema")):
            return [server_json.proposal(document, dirs)]
    return list(examples_in(document, dirs))


def _in_sentences(text: str, dirs: Dirs) -> list[list[_Found]]:
    """A command in backticks, or on its own line among prose, as a page shows it once its fences are gone."""
    starts = r"(?:\$ )?(?:npx|uvx|bunx|docker run|\w+ mcp add)\b"
    blocks: list[list[_Found]] = []
    for found in re.finditer(rf"(?m)`({starts}[^`\n]+)`|^[ \t]*+({starts}(?:.*\\\n)*+.*+)(?!\n\s*-)", text):
        try:
            blocks.append(list(lines.examples_of(found[1] or found[2], dirs)))
        except NoServer:
            continue
    return blocks


def _gathered(blocks: list[list[_Found]], dirs: Dirs, notes: tuple[str, ...]) -> list[Proposal]:
    """A README gives one server many times, for each host and runner. Those become its ways."""
    found = [each for block in blocks for each in block]
    if len(found) > MOST_SERVERS:
        raise UsageError(f"That has over {MOST_SERVERS} servers. Import a part at a time.")
    groups: dict[str, list[Proposal]] = {}
    by_program: dict[str, str] = {}
    for each in sorted(found, key=lambda each: isinstance(each, Example) and not each.named):
        proposal = each if isinstance(each, Proposal) else proposed(each, dirs)
        name = proposal.name
        if isinstance(each, Example) and len(blocks) > 1:
            program = suggest_name(each.server.url or each.server.command, each.server.args)
            alone = any(block == [each] for block in blocks)
            if name not in groups and (alone or not each.named):
                name = by_program.get(program) or (next(iter(groups)) if groups and not each.named else name)
            by_program.setdefault(program, name)
        ways = groups.setdefault(name, [])
        if not any(_shape(proposal) == _shape(other) for other in ways):
            ways.append(replace(proposal, name=name))
    return [replace(first, ways=(*first.ways, *rest), notes=first.notes + notes) for first, *rest in groups.values()]


def _shape(proposal: Proposal) -> object:
    """The same for two snippets that differ only in their host's spelling and the wording of their blanks."""
    return replace(proposal.build({each.key: ("?",) for each in proposal.inputs}), name="")
