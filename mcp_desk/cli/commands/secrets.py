"""`mcp-desk secrets`: what is in the keychain and what needs it. No value is ever shown."""

import re
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from mcp_desk.client.kept_secrets import TOKENS, keys_of
lazy from mcp_desk.base.errors import FileError
lazy from mcp_desk.base.wording import count, listing
lazy from mcp_desk.cli.output import say, show_json, show_table
lazy from mcp_desk.desk import Desk
lazy from mcp_desk.servers.keychain import Keychain
lazy from mcp_desk.servers.server import Server
lazy from mcp_desk.servers.vault import REFERENCE

_KINDS = {TOKENS: "sign-in", "oauth-secret/": "client secret", "oauth-issuer/": "client's issuer", "": "secret"}
_ADDRESS = re.compile(r"""https?://[^\s"'\\]+""")


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--prune", action="store_true", help="delete those that nothing needs")
    parser.add_argument("--json", action="store_true", help="print an array of objects")


def run(desk: Desk, options: Namespace) -> int:
    keychain = Keychain(desk.dirs)
    needs: dict[str, list[str]] = {key: [] for key in keychain.stored()}
    for user, keys in _users(desk, keychain) if needs else ():
        for key in keys & needs.keys():
            needs[key] += [] if user in needs[key] else [user]
    for key in keychain.held() & needs.keys():
        needs[key] = needs[key] or ["a recent change"]
    unused = [key for key, users in needs.items() if not users]
    if options.prune:
        for key in unused:
            keychain.delete(key)
            del needs[key]
    if options.json:
        show_json([{"key": k, "kind": _kind(k), "kept_in": keychain.where(k), "needed_by": needs[k]} for k in needs])
    elif needs:
        rows = ([key, _kind(key), listing(users) if users else "nothing"] for key, users in needs.items())
        show_table([["KEY", "KIND", "NEEDED BY"], *rows])
        say(f"Kept in {listing(sorted(set(map(keychain.where, needs))))}.")
    elif not options.prune:
        say("MCP Desk keeps no secrets yet.")
    if options.prune:
        say(f"Deleted {count(len(unused), 'secret')} that nothing needed.")
    elif unused:
        say(f"`mcp-desk secrets --prune` deletes the {len(unused)} that nothing needs.")
    return 0


def _kind(key: str) -> str:
    return next(kind for prefix, kind in _KINDS.items() if key.startswith(prefix))


def _users(desk: Desk, keychain: Keychain) -> Iterator[tuple[str, set[str]]]:
    """Files are searched as text, so that an entry that is commented out, or in a file that does not parse, counts."""
    for server in desk.servers().values():
        yield server.name, keys_of(server, keychain)
    for user, path in dict.fromkeys(_files(desk)):
        try:
            text = path.read_bytes().replace(b"\0", b"").decode(errors="replace")
        except FileNotFoundError, NotADirectoryError:
            continue
        except OSError as error:
            raise FileError(f"Could not read {path}, which may need secrets: {error.strerror}.") from error
        yield user, set(REFERENCE.findall(text))
        for address in set(_ADDRESS.findall(text)):
            yield user, keys_of(Server("", transport="http", url=address), keychain)


def _files(desk: Desk) -> Iterator[tuple[str, Path]]:
    files, history = desk.hosts.files, desk.hosts.history
    for place in (*files.places(), *files.places(Path.cwd())):
        yield place.host.name, place.path
    for change in history.changes():
        yield from ((desk.dirs.short(Path(file.path)), Path(file.path)) for file in change.files if file.project)
        yield from (("Undo", history.backup_path(file)) for file in change.files if file.backup)
    yield "Restore", desk.dirs.data / "host-snapshots.json"
