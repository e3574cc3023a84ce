"""Which of the keychain's secrets, tokens and client secrets a server needs."""

from contextlib import suppress

from mcp_desk.base.dirs import Dirs
from mcp_desk.base.errors import FileError, ServerError
from mcp_desk.client.oauth.keys import client_key, key_for
from mcp_desk.servers.concealing import references, revealed
from mcp_desk.servers.keychain import Keychain
from mcp_desk.servers.placeholders import PLACEHOLDER
from mcp_desk.servers.server import Server
lazy from mcp_desk.client.remote.web import checked_address

TOKENS = "oauth-tokens/"
_UNDO_STANDS = 30 * 86400


def keys_of(server: Server, keychain: Keychain) -> set[str]:
    """This may wait for the keychain, if the address holds a secret."""
    keys = references(server)
    if not server.remote:
        return keys
    keys |= {client_key("secret", server), client_key("issuer", server)}
    if tokens := {key for key in keychain.stored() if key.startswith(TOKENS)}:
        if PLACEHOLDER.search(server.url):  # it could be any address, by where it is started
            return keys | tokens
        with suppress(ServerError):  # no address, so no tokens
            address = checked_address(revealed(Server(server.name, url=server.url), keychain)[0])
            keys.add(key_for("tokens", str(address)))
    return keys


def hold_for_undo(server: Server, dirs: Dirs) -> None:
    """Of a server that is being removed: only the window knows that it may come back."""
    keychain = Keychain(dirs)
    with suppress(FileError):  # then nothing can be pruned either
        keychain.hold(keys_of(server, keychain), _UNDO_STANDS)
