"""What may come next on a command line, by the parsers that will read it."""

from argparse import SUPPRESS, Action, ArgumentParser
from contextlib import suppress

from mcp_desk.base.errors import DeskError
from mcp_desk.base.preferences import THEMES
from mcp_desk.base.wording import one_line
from mcp_desk.cli.commands import COMMANDS
from mcp_desk.cli.main import overview, parser_of
from mcp_desk.desk import Desk

Offers = dict[str, str]
"""Words, each with its description. With none, the shell offers files."""

_NAME_IS_NO_SERVER = ("add", "call", "prompt", "new")


def offers(desk: Desk, before: list[str], word: str) -> Offers:
    """`before` are the words after the program's name, and `word` is the start of the next."""
    found: Offers = {}
    with suppress(DeskError):  # pressing Tab is no time to hear of a damaged file
        found = _all(desk, before, word)
    return {each: one_line(about, 80) for each, about in found.items() if each.startswith(word) and each.isprintable()}


def _all(desk: Desk, before: list[str], word: str) -> Offers:
    if not before:
        return _options(overview()) if word.startswith("-") else COMMANDS
    command, *rest = before
    if command not in COMMANDS or "--" in rest:
        return {}
    parser = parser_of(command)
    by_flag = {flag: action for action in parser._actions for flag in action.option_strings}
    open_option, owed, plain = None, 0, []
    for each in rest:
        if owed:
            owed -= 1
        elif open_option := by_flag.get(each):
            owed = open_option.nargs if isinstance(open_option.nargs, int) else 1
        elif not each.startswith("-"):
            plain.append(each)
    if open_option and owed:
        return _values(desk, command, open_option, -owed)
    flag, equals, _ = word.partition("=")
    if equals and flag in by_flag:
        return {f"{flag}={value}": about for value, about in _values(desk, command, by_flag[flag]).items()}
    positionals = [action for action in parser._actions if not action.option_strings]
    if positionals and positionals[-1].nargs in ("*", "+"):
        positionals += positionals[-1:] * len(plain)
    if word.startswith("-") or len(plain) >= len(positionals):
        return _options(parser)
    if (command, plain) == ("settings", ["theme"]):
        return dict.fromkeys(THEMES, "")
    values = _values(desk, command, positionals[len(plain)])
    return {value: about for value, about in values.items() if value not in plain}


def _options(parser: ArgumentParser) -> Offers:
    shown = (action for action in parser._actions if action.help != SUPPRESS)
    return {flag: action.help or "" for action in shown for flag in action.option_strings}


def _values(desk: Desk, command: str, action: Action, index: int = 0) -> Offers:
    kind = action.metavar[index] if isinstance(action.metavar, tuple) else action.metavar
    if action.choices:
        return dict.fromkeys(map(str, action.choices), "")
    if kind == "ID" and action.dest != "client_id":
        return {host.id: host.name for host in desk.hosts.files.table}
    named = not action.option_strings and action.dest in ("name", "names") and command not in _NAME_IS_NO_SERVER
    return dict.fromkeys(desk.servers(), "") if named or kind == "SERVER" or action.dest == "server" else {}
