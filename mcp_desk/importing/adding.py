"""From a proposal and the user's answers to the server that is shown, and to the one that is saved."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from mcp_desk.base.dirs import Dirs
from mcp_desk.base.errors import ServerError, UsageError
from mcp_desk.base.names import numbered
from mcp_desk.importing.addresses import built
from mcp_desk.importing.proposal import Answers, Input, Proposal
from mcp_desk.servers.blanks import blank_in
from mcp_desk.servers.concealing import concealed, concealing, references, revealed, with_secrets
from mcp_desk.servers.keychain import Keychain
from mcp_desk.servers.placeholders import PLACEHOLDER
from mcp_desk.servers.server import Server
from mcp_desk.servers.vault import REFERENCE

MASK = "••••••"


def preview(proposal: Proposal, answers: Answers) -> Server:
    """To show, never to save: an input that still needs an answer is `<KEY>`, and each secret is masked."""
    given = _settled(proposal, answers)
    lacking = {each.key: (f"<{each.key}>",) for each in proposal.inputs if each.required and not given[each.key]}
    blanks = tuple(f"<{each.key}>" for each in proposal.inputs)
    server = built(proposal, given | lacking, lambda _: MASK, lacking)
    return with_secrets(server, lambda text: text if text.endswith((MASK, *blanks)) else MASK)


def problems(proposal: Proposal, answers: Answers) -> dict[str, str]:
    """By an input's key, why its answer will not do. No message holds the answer."""
    given = _settled(proposal, answers)
    return {each.key: problem for each in proposal.inputs if (problem := _problem(each, given[each.key]))}


def answered(proposal: Proposal, answers: Answers, name: str = "") -> Server:
    """With its secrets as plain text. It has no effects, and raises `UsageError` for answers that will not do."""
    if wrong := problems(proposal, answers):
        raise UsageError(" ".join(wrong.values()))
    server = replace(built(proposal, _settled(proposal, answers), str), name=name.strip() or proposal.name)
    server.check()
    return server


def finished(proposal: Proposal, answers: Answers, dirs: Dirs, *, name: str = "", plain: bool = False) -> Server:
    """The server to save. This may take long, and wait for the keychain. If that refuses, no secret is kept.

    With `plain`, secrets stay in the server's settings.
    """
    server = answered(proposal, answers, name)
    if proposal.prepare:
        proposal.prepare()
    if plain:
        return server
    keychain, given = Keychain(dirs), _settled(proposal, answers)
    with concealing(keychain) as keep:
        return concealed(replace(built(proposal, given, keep), name=server.name), keychain)


def already_there(server: Server, servers: Mapping[str, Server], dirs: Dirs) -> str:
    """The name under which an `answered` server was added before, if it was. This may wait for the keychain."""
    for name in numbered(server.name):
        if not (other := servers.get(name)):
            break
        if (other.command, len(other.args), set(other.env)) == (server.command, len(server.args), set(server.env)):
            with suppress(ServerError):  # its secret is gone
                other = revealed(other, Keychain(dirs))[0] if references(other) else other
            if replace(other, name=server.name, options=server.options) == server:
                return name
    return ""


def _settled(proposal: Proposal, answers: Answers) -> dict[str, tuple[str, ...]]:
    """An answer for every input. Only an optional one can be cleared of its default."""
    given = {}
    for each in proposal.inputs:
        texts = tuple(text for typed in answers.get(each.key, each.default) if (text := _cleaned(each, typed)))
        given[each.key] = texts or (each.default if each.required else ())
    return given


def _cleaned(wanted: Input, text: str) -> str:
    text = text.strip()
    if wanted.kind in ("file", "folder"):  # Windows copies a path in quotes
        return re.sub(r"""\A(["'])(.*)\1\Z""", r"\2", text)
    return text.lower() if wanted.kind == "boolean" and not PLACEHOLDER.fullmatch(text) else text


def _problem(wanted: Input, texts: tuple[str, ...]) -> str:
    if not texts:
        return f"{wanted.label} needs a value." if wanted.required else ""
    if len(texts) > 1 and not wanted.multiple:
        return f"{wanted.label} takes one value."
    for text in texts:
        if PLACEHOLDER.fullmatch(text) or text in wanted.choices:
            continue
        if wanted.choices:
            return f"{wanted.label} is one of: {', '.join(wanted.choices)}."
        if "\0" in text or REFERENCE.search(text) or text == MASK or (text == wanted.example and blank_in(text)):
            return f"{wanted.label} needs your own value, not a placeholder."
        if wanted.kind == "boolean" and text not in ("true", "false"):
            return f"{wanted.label} is true or false."
        if wanted.kind == "number" and (problem := _number_problem(wanted, text)):
            return problem
    return ""


def _number_problem(wanted: Input, text: str) -> str:
    if not (re.fullmatch(r"-?[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?", text) and math.isfinite(number := float(text))):
        return f"{wanted.label} is a number, such as 30 or 2.5."
    if wanted.minimum is not None and number < wanted.minimum:
        return f"{wanted.label} is at least {wanted.minimum:.15g}."
    if wanted.maximum is not None and number > wanted.maximum:
        return f"{wanted.label} is at most {wanted.maximum:.15g}."
    return ""
