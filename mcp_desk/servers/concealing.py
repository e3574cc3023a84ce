"""Moving a server's secrets into the keychain, and bringing them back for a start."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache

from mcp_desk.base.errors import FileError
from mcp_desk.servers.placeholders import PLACEHOLDER
from mcp_desk.servers.secrets import in_setting, named_arguments
from mcp_desk.servers.server import Server
from mcp_desk.servers.vault import REFERENCE, conceal, reveal
lazy from mcp_desk.servers.keychain import Keychain

ADDRESS = "the address"
SETTING_NAME = re.compile(r"--[\w.-]+|[A-Z][\w-]+")
_UNMISTAKABLE = 16
"""A secret this long is the same secret wherever else it turns up. A shorter one may be a user's name too."""


def plain_secrets(server: Server) -> list[str]:
    """What the user calls the settings that hold one: `API_KEY`, `--token`, `argument 3`, `the address`."""
    return list(dict.fromkeys(name for name, text, secrets in _settings(server) if _literal(text, secrets)))


def concealed(server: Server, keychain: Keychain) -> Server:
    """This may wait for the keychain. If that refuses, nothing is kept.

    A variable or header goes in whole. Of an argument or the address only the secret goes, and the rest stays readable.
    """
    with concealing(keychain) as keep:
        return with_secrets(server, keep)


@contextmanager
def concealing(keychain: Keychain) -> Iterator[Callable[[str], str]]:
    """Gives the function that swaps a secret for its reference. If the keychain refuses one, none is kept."""
    made: list[str] = []

    @cache
    def keep(value: str) -> str:
        made.append(conceal(value, keychain))
        return made[-1]

    try:
        yield keep
    except FileError:
        forget(made, keychain)
        raise


def forget(made: Iterable[str], keychain: Keychain) -> None:
    """Take out of the keychain the references of a server that was not saved after all."""
    for reference in made:
        with suppress(FileError):
            keychain.delete(reference)


def with_secrets(server: Server, keep: Callable[[str], str]) -> Server:
    """With what `keep` gives in the place of each secret."""
    settings = [(text, _literal(text, secrets)) for _, text, secrets in _settings(server)]
    everywhere = {secret for _, secrets in settings for secret in secrets if len(secret) >= _UNMISTAKABLE}
    in_order = iter(settings)

    def hide(text: str, alone: bool) -> str:
        secrets = next(in_order)[1] | _literal(text, everywhere)
        if secrets and alone and not (PLACEHOLDER.search(text) or REFERENCE.search(text)):
            return keep(text)
        # In postgres://postgres:postgres@db, only the third is the password.
        spots = [
            f"(?<=:){re.escape(each)}(?=@)" if f":{each}@" in text and each not in everywhere else re.escape(each)
            for each in sorted(secrets, key=len, reverse=True)
        ]
        spot = "|".join([REFERENCE.pattern, *spots])
        return re.sub(spot, lambda found: keep(found[0]) if found[0] in secrets else found[0], text)

    return _changed(server, hide)


def revealed(server: Server, keychain: Keychain) -> tuple[Server, set[str]]:
    """The server to start, never to save, and the values to mask. This may wait for the keychain.

    Fill placeholders first, so that a secret which happens to hold `${...}` stays as it is.
    """
    found: set[str] = set()
    return _changed(server, lambda text, _: reveal(text, keychain, found)), found


def references(server: Server) -> set[str]:
    texts = (*server.env.values(), *server.headers.values(), *server.args, server.url)
    return {reference for text in texts for reference in REFERENCE.findall(text)}


def without_secrets(address: str) -> str:
    """The same for an address before and after it is concealed."""
    for secret in sorted(_literal(address, set(in_setting("", address))), key=len, reverse=True):
        address = address.replace(secret, "*")
    return REFERENCE.sub("*", address)


def _settings(server: Server) -> Iterator[tuple[str, str, set[str]]]:
    """The name, the text and the secrets of each, in the order of `_changed`."""
    for name, value in (*server.env.items(), *server.headers.items()):
        yield name, value, set(in_setting(name, value))
    for at, readings in enumerate(named_arguments(server.args)):
        holding = [(name, secret) for name, value in readings for secret in in_setting(name, value)]
        name = next((name for name, _ in reversed(holding) if SETTING_NAME.fullmatch(name)), "")
        yield name or f"argument {at + 1}", server.args[at], {secret for _, secret in holding}
    yield ADDRESS, server.url, set(in_setting("", server.url))


def _changed(server: Server, change: Callable[[str, bool], str]) -> Server:
    """`change` is also told whether the text is a value by itself."""
    return replace(
        server,
        env={name: change(value, True) for name, value in server.env.items()},
        headers={name: change(value, True) for name, value in server.headers.items()},
        args=tuple(change(arg, False) for arg in server.args),
        url=change(server.url, False),
    )


def _literal(text: str, secrets: set[str]) -> set[str]:
    """Those that stand in the text as they are. One with a placeholder in it has to stay, to be filled."""
    return {secret for secret in secrets if secret in text and not PLACEHOLDER.search(secret)}
