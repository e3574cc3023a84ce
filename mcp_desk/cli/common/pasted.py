"""What `import` is given: a file, a text, stdin or a command."""

import sys
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from mcp_desk.base.dirs import Dirs
from mcp_desk.base.errors import UsageError
from mcp_desk.base.patterns import lazy_regex
from mcp_desk.cli.common.anchoring import anchored, exists
from mcp_desk.cli.output import say
from mcp_desk.importing.adding import preview
from mcp_desk.importing.proposal import Proposal
from mcp_desk.importing.reading import text_of, understand, understand_file
from mcp_desk.servers.commandline import join
from mcp_desk.servers.launch import at_home

_FILE_NAME = lazy_regex(r"(?i)(?!\w{2,}:)[^\s{]+\.(?:jsonc?|toml|ya?ml|md|txt|mcpb|dxt|zip|py|[cm]?[jt]s|jar)")


def proposals_in(options: Namespace, dirs: Dirs) -> list[Proposal]:
    return [_from_here(each, dirs) for each in _understood(options, dirs)]


def _understood(options: Namespace, dirs: Dirs) -> list[Proposal]:
    if words := options.command:
        if options.what != "-":
            raise UsageError("Give either a file or a command after --, not both.")
        return understand(words[0] if len(words) == 1 else join(words, dirs.system), dirs)
    path = at_home(options.what, dirs)
    if options.what == "-" or (exists(path) and (Path(path).is_fifo() or Path(path).is_char_device())):
        if options.what != "-":  # as in <(pbpaste)
            with Path(path).open("rb") as pipe:
                return understand(text_of(pipe), dirs)
        if sys.stdin.isatty():
            say(f"Paste it, then press Enter and {'Ctrl+Z, Enter' if dirs.system == 'windows' else 'Ctrl+D'}.")
        elif options.secret:
            raise UsageError("--secret reads from stdin, so give the snippet as a file or as an argument.")
        return understand(text_of(sys.stdin.buffer), dirs)
    if exists(path) or _FILE_NAME.fullmatch(path):
        return understand_file(Path(path), dirs)
    return understand(options.what, dirs)


def _from_here(proposal: Proposal, dirs: Dirs) -> Proposal:
    """A command that was typed in this terminal may rely on its folder."""
    notes: list[str] = []
    if proposal.source.endswith(("command", "command line")) and not (shown := preview(proposal, {})).remote:
        anchored(shown, dirs, notes)
    if not notes:
        return proposal
    return replace(
        proposal,
        build=lambda answers: anchored(proposal.build(answers), dirs, []),
        inputs=tuple(each for each in proposal.inputs if each.required or each.key != "FOLDER"),
        notes=(*proposal.notes, *notes),
    )
