"""Secrets in a server's settings. The value is in the keychain; the settings hold a reference in its place.

A reference is one plain word, so that every host's file, shell and variable syntax passes it on as it is.
"""

import os
import re

from mcp_desk.base.errors import ServerError
lazy from mcp_desk.servers.keychain import Keychain

REFERENCE = re.compile(r"mcp-desk-secret-[0-9a-f]{12}")


def new_reference() -> str:
    return f"mcp-desk-secret-{os.urandom(6).hex()}"


def conceal(value: str, keychain: Keychain) -> str:
    """Keep a value, and give the reference to it."""
    reference = new_reference()
    keychain.set(reference, value)
    return reference


def reveal(text: str, keychain: Keychain, found: set[str]) -> str:
    """The text with each reference replaced by its value. The values are added to `found`, for masking."""

    def value(reference: re.Match[str]) -> str:
        if (secret := keychain.get(reference[0])) is None:
            raise ServerError(
                f"The secret {reference[0]} is not in {keychain.where()}. Enter it again in the server's settings."
            )
        found.add(secret)
        return secret

    return REFERENCE.sub(value, text)
