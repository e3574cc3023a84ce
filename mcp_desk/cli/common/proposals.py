"""Showing proposed servers, asking for what they lack and adding them: what `import` and `discover --add` share."""

import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
lazy import asyncio
lazy from getpass import getpass

from mcp_desk.base.dirs import Dirs
from mcp_desk.base.errors import UsageError
from mcp_desk.base.exact_json import JsonObject
from mcp_desk.base.names import free_name
from mcp_desk.base.wording import listing, one_line, so_far
from mcp_desk.cli.output import read_secret, say, show, show_json
from mcp_desk.desk import Desk
from mcp_desk.importing import adding
from mcp_desk.importing.bundles import download
from mcp_desk.importing.proposal import Input, Proposal
from mcp_desk.importing.runtimes import missing
from mcp_desk.servers.commandline import join
from mcp_desk.servers.concealing import forget, references
from mcp_desk.servers.keychain import Keychain, KeychainError
from mcp_desk.servers.library import name_taken
from mcp_desk.servers.server import Server
lazy from mcp_desk.importing.bundles.transfer import followed
lazy from mcp_desk.registry.ways import opened


@dataclass
class _Choice:
    proposal: Proposal
    """The chosen one of `ways`."""
    ways: tuple[Proposal, ...]
    name: str
    answers: dict[str, tuple[str, ...]] = field(default_factory=dict)
    status: str = "proposed"


def add(desk: Desk, proposals: Sequence[Proposal], options: Namespace) -> int:
    """Add all that are chosen, or none."""
    choices = _chosen(proposals, options)
    for choice in choices:
        if choice.proposal.source == download.SOURCE and not options.dry_run:
            _fetch(choice)
    _take_answers(choices, options)
    if not options.json:
        for choice in choices:
            _show(choice, desk.dirs)
        sys.stdout.flush()
    if not options.dry_run:
        _complete(choices)
        _save(desk, choices, options)
    if options.json:
        show_json([_as_json(choice, desk.dirs) for choice in choices])
    return 0


def _chosen(proposals: Sequence[Proposal], options: Namespace) -> list[_Choice]:
    names = [each.name for each in proposals]
    if unknown := [name for name in options.only if name not in names]:
        raise UsageError(f"There is no server named “{unknown[0]}” in it. Choose from: {one_line(', '.join(names))}")
    proposals = [each for each in proposals if not options.only or each.name in options.only]
    if len(proposals) > 1 and (options.name or options.way != 1):
        raise UsageError(f"--name and --way are for one server. Choose with --only from: {one_line(', '.join(names))}")
    choices = []
    for proposal in proposals:
        if not 1 <= options.way <= len(ways := (proposal, *proposal.ways)):
            raise UsageError(f"--way is a number up to {len(ways)} for {proposal.name}. --dry-run lists the ways.")
        choices.append(_Choice(ways[options.way - 1], ways, options.name.strip() or proposal.name))
    return choices


def _fetch(choice: _Choice) -> None:
    def overwrite(line: str) -> None:
        if sys.stderr.isatty():
            print(f"\r{line:<24}\r", end="", file=sys.stderr, flush=True)

    say(" ".join((f"{choice.name}:", *choice.proposal.notes)))
    try:
        bundle = asyncio.run(followed(lambda: opened(choice.proposal), lambda *octets: overwrite(so_far(*octets))))
    finally:
        overwrite("")
    choice.ways = tuple(bundle if way is choice.proposal else way for way in choice.ways)
    choice.proposal = bundle


def _inputs(choices: list[_Choice]) -> dict[str, tuple[_Choice, Input]]:
    """By the key that names each. One that two servers have needs the server's name: they may want other secrets."""
    by_key: dict[str, list[tuple[_Choice, Input]]] = {}
    for choice in choices:
        for each in choice.proposal.inputs:
            by_key.setdefault(each.key, []).append((choice, each))
    return {key if len(found) == 1 else f"{it[0].name}.{key}": it for key, found in by_key.items() for it in found}


def _take_answers(choices: list[_Choice], options: Namespace) -> None:
    if not all("=" in pair for pair in options.set):
        raise UsageError("--set takes KEY=VALUE. --dry-run lists the keys.")
    if any("=" in key for key in options.secret):
        raise UsageError("--secret takes only a key, as in --secret API_KEY. Its value is asked for.")
    inputs = _inputs(choices)
    known = {f"{choice.name}.{each.key}": (choice, each) for choice, each in inputs.values()} | inputs
    pairs = [*(pair.split("=", 1) for pair in options.set), *((key, None) for key in options.secret)]
    for key, _ in pairs:
        if key not in known:
            hint = f"The keys are: {one_line(', '.join(inputs), 400)}" if inputs else "Nothing is asked for."
            raise UsageError(f"“{key}” is not an input. {hint}")
    for key, value in pairs:
        choice, each = known[key]
        answer = _in_full(each, read_secret(key) if value is None else value)
        choice.answers[each.key] = (*choice.answers.get(each.key, ()), answer)


def _in_full(wanted: Input, text: str) -> str:
    """A server does not start in this terminal's folder."""
    relative = wanted.kind in ("file", "folder") and text.strip() and not text.startswith(("~", "${", '"', "'", "/"))
    return os.path.abspath(text) if relative else text  # noqa: PTH100 (symlinks must stay)


def _line(server: Server, dirs: Dirs) -> str:
    return server.url if server.remote else join([server.command, *server.args], dirs.system)


def _show(choice: _Choice, dirs: Dirs) -> None:
    proposal = choice.proposal
    server = adding.preview(proposal, choice.answers)
    rows = [("about", one_line(proposal.description))]
    rows += [(server.transport if server.remote else "command", _line(server, dirs))]
    rows += [("folder", server.cwd), ("env file", server.options.env_file)]
    rows += [("env", f"{key}={value}") for key, value in server.env.items()]
    rows += [("header", f"{key}: {value}") for key, value in server.headers.items()]
    rows += [("input", f"{each.key} {_described(each)}") for each in proposal.inputs]
    rows += [("note", note) for note in (*proposal.notes, missing(server, dirs))]
    for number, way in enumerate(choice.ways, 1):
        if way is not proposal:
            rows.append((f"--way {number}", f"{way.source}: {_line(adding.preview(way, {}), dirs)}"))
    show(f"{choice.name} ({proposal.source})")
    for label, text in rows:
        if text:
            show(f"  {label:<8} {text}".replace("\n", "\\n"))


def _described(each: Input) -> str:
    facts = ["secret" if each.secret else each.kind, "" if each.required else "optional"]
    facts += ["one or more" if each.multiple else "", " or ".join(each.choices)]
    facts += [f"default {', '.join(each.default)}" if each.default and not each.secret else ""]
    about = each.description or (each.label if each.label != each.key else "")
    example = f"In place of {each.example}" if each.example else ""
    return f"({', '.join(filter(None, facts))}) {one_line(about or example)}".rstrip()


def _complete(choices: list[_Choice]) -> None:
    lacking = []
    for key, (choice, each) in _inputs(choices).items():
        if each.key not in choice.answers and sys.stdin.isatty():
            _ask(key, choice, each)
        if problem := adding.problems(choice.proposal, choice.answers).get(each.key):
            if each.key in choice.answers:
                raise UsageError(f"Nothing was added. {problem}")
            lacking += ["--set", f"{key}={'VALUE' if each.kind == 'text' else each.kind.upper()}"]
    if lacking:
        secrets = any(each.secret for choice in choices for each in choice.proposal.inputs)
        hint = "--secret KEY reads a value from stdin instead, out of the shell's history." if secrets else ""
        raise UsageError(f"Nothing was added. Run it again with: {join(lacking, 'linux')}", hint)


def _ask(key: str, choice: _Choice, each: Input) -> None:
    skip = " (Enter for the default)" if each.default else "" if each.required else " (Enter to leave it out)"
    question = f"{one_line(key)}{skip}: "
    while True:
        try:
            if each.secret:
                typed = getpass(question)
            else:
                print(question, end="", file=sys.stderr, flush=True)
                typed = input()
        except EOFError:
            raise UsageError("Nothing was added.") from None
        answers = choice.answers | ({each.key: (_in_full(each, typed),)} if typed.strip() else {})
        if not (problem := adding.problems(choice.proposal, answers).get(each.key)):
            choice.answers = answers
            return
        say(problem)


def _save(desk: Desk, choices: list[_Choice], options: Namespace) -> None:
    there, lines = desk.servers(), []
    taken = {*there, *(choice.name for choice in choices)}
    for choice in choices:
        server = adding.answered(choice.proposal, choice.answers, choice.name)
        if name := adding.already_there(server, there, desk.dirs):
            choice.name, choice.status = name, "already there"
            lines.append(f"{name} is there already, with these settings.")
        elif choice.name in there:
            if options.name:
                raise name_taken(choice.name)
            choice.name = free_name(choice.name, taken)
            taken.add(choice.name)
            lines.append(f"Another server is named “{server.name}”, so this one is {choice.name}.")
    servers = _save_all(desk, [choice for choice in choices if choice.status == "proposed"], options.plain)
    if servers:
        names = [server.name for server in servers]
        trial = join(["mcp-desk", "tools", "--server", names[0]], desk.dirs.system)
        lines.append(f"Added {listing(names) if len(names) < 6 else f'{len(names)} servers'}. Try it: {trial}")
    if kept := next((each for server in servers for each in references(server)), ""):
        lines.append(f"Secrets are kept in {Keychain(desk.dirs).where(kept)}.")
    say("\n".join(lines))


def _save_all(desk: Desk, choices: list[_Choice], plain: bool) -> list[Server]:
    servers: list[Server] = []
    try:
        for choice in choices:
            servers.append(adding.finished(choice.proposal, choice.answers, desk.dirs, name=choice.name, plain=plain))
        if servers:
            desk.save_all(servers)
    except BaseException as error:
        for server, choice in zip(servers, choices, strict=False):
            brought = references(adding.answered(choice.proposal, choice.answers))  # another server may use these
            forget(references(server) - brought, Keychain(desk.dirs))
        if isinstance(error, KeychainError):
            raise KeychainError(error.message, "Nothing was added. --plain saves secrets in the library.") from error
        raise
    for choice in choices:
        choice.status = "added"
    return servers


def _as_json(choice: _Choice, dirs: Dirs) -> JsonObject:
    proposal = choice.proposal
    server = adding.preview(proposal, choice.answers)
    return {
        "name": choice.name,
        "status": choice.status,
        "source": proposal.source,
        "server": server.to_json() | {"name": choice.name},
        "inputs": [asdict(each) | ({"default": ()} if each.secret else {}) for each in proposal.inputs],
        "notes": list(proposal.notes),
        "missing": missing(server, dirs),
        "ways": [{"source": way.source, "server": adding.preview(way, {}).to_json()} for way in choice.ways],
    }
