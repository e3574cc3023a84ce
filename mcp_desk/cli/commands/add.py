"""`mcp-desk add`."""

import os
import re
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

lazy from mcp_desk.base.dirs import Dirs
lazy from mcp_desk.base.errors import ServerError, UsageError
lazy from mcp_desk.base.wording import listing
lazy from mcp_desk.cli.common.anchoring import anchored, exists
lazy from mcp_desk.cli.common.target import address_arguments, typed_server
lazy from mcp_desk.cli.output import read_secret, say
lazy from mcp_desk.client.oauth.keys import store_client_secret
lazy from mcp_desk.desk import Desk
lazy from mcp_desk.servers.commandline import join, split
lazy from mcp_desk.servers.concealing import plain_secrets
lazy from mcp_desk.servers.keychain import Keychain
lazy from mcp_desk.servers.launch import at_home, plan_launch
lazy from mcp_desk.servers.library import name_taken
lazy from mcp_desk.servers.naming import is_address
lazy from mcp_desk.servers.server import REVISIONS, Options, Server
lazy from mcp_desk.servers.vault import new_reference

_LOCAL_ONLY = ("env", "env_file", "cwd", "restart_on_crash", "restart_on_change")
_REMOTE_ONLY = ("header", "transport", "client_id", "client_credentials", "scopes", "callback_port")


def arguments(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s NAME [options] (--url URL | -- COMMAND [ARG...])"
    parser.epilog = "Example: mcp-desk add time -- uvx mcp-server-time"
    parser.add_argument("name", metavar="NAME", help="what to call the server")
    parser.add_argument("--root", action="append", default=[], metavar="DIR", help="a folder to offer it as a root")
    parser.add_argument("--protocol", choices=REVISIONS, default="", help="speak only this revision")
    parser.add_argument("--start-limit", type=float, default=Options.start_limit, metavar="S", help="seconds to start")
    parser.add_argument("--call-limit", type=float, default=Options.call_limit, metavar="S", help="seconds of silence")
    parser.add_argument("--autostart", action="store_true", help="start it when the window opens")
    parser.add_argument(
        "--secret",
        action="append",
        default=[],
        metavar="KEY",
        help="a variable, or with --url a header, to keep in the keychain; its value is read from a prompt or stdin",
    )
    local = parser.add_argument_group("a local server")
    local.add_argument("-e", "--env", action="append", default=[], metavar="KEY=VALUE", help="set a variable for it")
    local.add_argument("--env-file", default="", metavar="FILE", help="read variables from this file at each start")
    local.add_argument("--cwd", default="", metavar="DIR", help="the folder it starts in (default: the home folder)")
    local.add_argument("--restart-on-crash", action="store_true", help="in the window")
    local.add_argument("--restart-on-change", action="store_true", help="of its source files, in the window")
    address_arguments(parser)
    remote = parser.add_argument_group("signing in to a remote server")
    remote.add_argument("--client-id", default="", metavar="ID", help="of an OAuth client that you registered")
    remote.add_argument("--client-secret", action="store_true", help="read its secret from a prompt or stdin")
    remote.add_argument("--client-credentials", action="store_true", help="sign in as the client, with no browser")
    remote.add_argument("--scopes", default="", help="to ask for, with spaces between them")
    remote.add_argument("--callback-port", type=int, default=0, metavar="PORT", help="that the browser returns to")
    parser.set_defaults(command=[])


def run(desk: Desk, options: Namespace) -> int:
    notes: list[str] = []
    if len(options.command) == 1 and is_address(options.command[0]) and not options.url:
        options.url = options.command.pop()
    _refuse_other_kind(options)
    typed = (options.url and typed_server(options)) or _as_typed(options, desk.dirs)
    typed = replace(typed, name=options.name, options=_options(options, desk.dirs))
    references = {key: new_reference() for key in options.secret}
    typed = _referring(typed, references)
    typed.check()
    server = typed if typed.remote else anchored(typed, desk.dirs, notes)
    if server.name in desk.library.servers():  # before any secret is asked for or replaced
        raise name_taken(server.name)
    values = {key: read_secret(key) for key in references}
    client_secret = read_secret("Client secret") if options.client_secret else ""
    keychain = Keychain(desk.dirs)
    for key, value in values.items():
        keychain.set(references[key], value)
        notes.append(f"{key} is kept in {keychain.where(references[key])}.")
    notes += _hints(server)
    if client_secret:
        store_client_secret(desk.dirs, server, client_secret)
    desk.library.save(server)
    say(f"Added {server.name}. Try it: {join(['mcp-desk', 'tools', '--server', server.name], desk.dirs.system)}")
    for note in notes:
        say(note)
    try:
        if not server.remote:
            plan_launch(server, desk.dirs)
    except ServerError as error:
        say(f"Warning: it cannot start yet. {error.message}")
    return 0


def _referring(server: Server, references: dict[str, str]) -> Server:
    for key in references:
        if not re.fullmatch(r"[^\s=:]+", key):  # it is not quoted, since it may hold the value
            raise UsageError("--secret takes only a name, as in --secret API_KEY. Its value is asked for.")
        if key in server.env or key.lower() in map(str.lower, server.headers):
            raise UsageError(f"{key} is given twice. Leave only --secret {key}.")
    if server.remote:
        return replace(server, headers={**server.headers, **references})
    return replace(server, env={**server.env, **references})


def _hints(server: Server) -> list[str]:
    if not (names := plain_secrets(server)):
        return []
    named = all(name in server.env or name in server.headers for name in names)
    how = " ".join(["add the server with", *(f"--secret {name}" for name in names)]) if named else "open its Setup tab"
    return [f"What looks like a secret in {listing(names)} is saved as plain text. To use the keychain, {how}."]


def _refuse_other_kind(options: Namespace) -> None:
    if options.url and options.command:
        raise UsageError("Give either --url or a command, not both.")
    if options.client_secret and not options.client_id:
        raise UsageError("--client-secret needs --client-id.")
    for key in _LOCAL_ONLY if options.url else _REMOTE_ONLY:
        if getattr(options, key):
            raise UsageError(f"--{key.replace('_', '-')} is for a {'local' if options.url else 'remote'} server.")


def _options(options: Namespace, dirs: Dirs) -> Options:
    given = {key: value for key, value in vars(options).items() if hasattr(Options, key)}
    env_file = options.env_file and os.path.abspath(at_home(options.env_file, dirs))  # noqa: PTH100
    return replace(Options(**given), roots=_roots(options.root, dirs), env_file=env_file)


def _roots(typed: list[str], dirs: Dirs) -> tuple[str, ...]:
    for root in typed:
        if not os.path.isdir(at_home(root, dirs)):
            raise UsageError(f"--root takes a folder, and there is none at “{root}”.")
    return tuple(dict.fromkeys(os.path.abspath(at_home(root, dirs)) for root in typed))  # noqa: PTH100


def _as_typed(options: Namespace, dirs: Dirs) -> Server:
    words, pairs = list(options.command), list(options.env)
    while words and re.match(r"\w+=", words[0]) and len(words) > 1:
        pairs.append(words.pop(0))
    if not words:
        raise UsageError("Give the server's command after --, as in: mcp-desk add time -- uvx mcp-server-time")
    if not all("=" in pair for pair in pairs):
        raise UsageError("-e takes KEY=VALUE. To pass on a variable without saving its value, use -e 'KEY=${KEY}'.")
    env = dict(pair.split("=", 1) for pair in pairs)
    folder = str(Path(words[0]).parent)
    is_spaced_path = exists(words[0]) or (" " in folder and exists(folder))
    if len(words) == 1 and len(words[0].split()) > 1 and not is_spaced_path:
        pasted = split(words[0], dirs.system)
        return Server(options.name, pasted.command, pasted.args, {**pasted.env, **env}, options.cwd or pasted.cwd)
    return Server(options.name, words[0], tuple(words[1:]), env, options.cwd)
