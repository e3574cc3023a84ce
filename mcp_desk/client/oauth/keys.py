"""Under which keys the keychain holds a sign-in's tokens and client secret."""

from hashlib import sha256

from mcp_desk.base.dirs import Dirs
from mcp_desk.servers.concealing import without_secrets
from mcp_desk.servers.keychain import Keychain
from mcp_desk.servers.server import Server


def key_for(kind: str, *parts: str) -> str:
    """An address may hold a secret, so a key has only its digest."""
    return f"oauth-{kind}/{sha256(repr(parts).encode()).hexdigest()[:32]}"


def client_key(kind: str, server: Server) -> str:
    """It stays the same when a secret in the address moves to the keychain."""
    return key_for(kind, without_secrets(server.url), server.options.client_id)


def store_client_secret(dirs: Dirs, server: Server, secret: str) -> None:
    """It belongs to this address and client ID. An empty one deletes it. This may wait for the keychain."""
    keychain, key = Keychain(dirs), client_key("secret", server)
    if secret := secret.strip():
        keychain.set(key, secret)
    else:
        keychain.delete(key)
    keychain.delete(client_key("issuer", server))
