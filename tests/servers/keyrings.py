"""Stand-ins for a system's keychain."""

from typing import ClassVar

from keyring.backend import KeyringBackend
from keyring.errors import KeyringLocked

from mcp_desk.client.oauth.keys import client_key
from mcp_desk.servers.keychain import Keychain


class Small(KeyringBackend):
    """With the limit that Windows has."""

    priority = 1
    viable = False  # or `keyring` would chain it to a real one
    held: ClassVar = {}

    def get_password(self, service, username):
        return self.held.get((service, username))

    def set_password(self, service, username, password):
        if len(password.encode("utf-16-le")) > 2560:
            raise OSError("The stub received bad data")
        self.held[service, username] = password

    def delete_password(self, service, username):
        del self.held[service, username]


class Locked(Small):
    def get_password(self, *_):
        raise KeyringLocked("Failed to unlock the collection!")

    set_password = delete_password = get_password


def has_client_secret(dirs, server):
    return Keychain(dirs).has(client_key("secret", server))
