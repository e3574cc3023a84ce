"""Which of a server's settings look secret, by name or by shape."""

import re
from collections.abc import Iterator, Mapping, Sequence
lazy from urllib.parse import unquote, unquote_plus

from mcp_desk.base.patterns import lazy_regex
from mcp_desk.servers.placeholders import PLACEHOLDER, filled
from mcp_desk.servers.server import Server
from mcp_desk.servers.vault import REFERENCE

SHORTEST = 6
"""Masking anything shorter would strike out ordinary words and numbers all over the log."""

_WORD = lazy_regex(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_SECRET_ANYWHERE = lazy_regex(r"(token|secret|passw(or)?d|passphrase|(api|access|private)_?key|credentials?)(_|$)")
_SECRET_LAST = lazy_regex(r"(^|_)(key|pass|pw|pat|auth|authorization|bearer|cookies?|jwt|sig|signature)$|_pwd$")
_SETTING = lazy_regex(
    r"(^|_)(file|path|dir|folder|ur[li]|endpoint|host|port|sock(et)?|id|name|user(name)?|type|mode|method|header|env"
    r"|var|prefix|scopes?|limit|count|size|length|ttl|timeout|expiry|store|backend|provider|helper|command|region)$"
    r"|(^|_)(public|sort|primary|partition|cache|project|idempotency)_key$|(^|_)(max|min|no|use|enable|disable)_"
    r"|^git_config_key$"
)
_ORDINARY = lazy_regex(
    r"(?i:enabled|disabled|default|required|optional|undefined|include|bearer|oauth2?|api[-_]?key|password|secret)$"
    r"|(~|\.{1,2}|[A-Za-z]:)[/\\]|\\\\|[a-z][a-z0-9+.-]*://|\$\{.*\}$|--"
    r"|/(?!(?=.*\d)(?=.*[A-Z])[A-Za-z0-9+/]{31,}=*$)"  # a path, unless it is base64 that happens to start with a slash
)
_SHAPE = lazy_regex(
    r"(?<![\w-])(?:(?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|xapp-|AIza|hf_|npm_|ntn_)"
    r"(?=[\w-]*[A-Z0-9])[\w-]{20,}|AKIA[A-Z0-9]{16}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)"
    r"|-----BEGIN [A-Z ]*PRIVATE KEY-----.*?-----END [A-Z ]*PRIVATE KEY-----",
    re.ASCII | re.DOTALL,
)
_SCHEME = lazy_regex(r"\b(?:Bearer|Basic|^[Bb]earer|^[Tt]oken) +([\w.~+/=-]+)")
_URL_PASSWORD = lazy_regex(r"://[^\s/:@]*:([^\s/]+)@|://([\w-]{20,})@")
_PARAMETER = lazy_regex(r"[?&]([\w.-]+)=([^&#\s]*)")
_PAIR = lazy_regex(r"""(?<![\w.-])([\w.-]++)["']?(?:=|: *|(?<=[a-z]) +)(?=("[^"]*"|'[^']*'|[^\s;&,]{0,4096}))""")
_WHOLE_PAIR = lazy_regex(r"([\w.-]+)(?:=|: *)(.*)", re.DOTALL)


def looks_secret(name: str, value: str) -> bool:
    """Whether a variable, header or option is a secret or holds one, as a URL with a password does."""
    return any(in_setting(name, value))


def secrets_of(server: Server, variables: Mapping[str, str]) -> frozenset[str]:
    """The values to mask in this server's traffic. `variables` fill its placeholders, and it inherits them."""
    ready = filled(server, variables)
    settings = [*variables.items(), *ready.env.items(), *ready.headers.items(), ("", ready.url)]
    settings += (reading for readings in named_arguments(ready.args) for reading in readings)
    return frozenset(secret for name, value in settings for secret in in_setting(name, value))


def named_arguments(args: Sequence[str]) -> Iterator[list[tuple[str, str]]]:
    """Each argument with the names it goes by: that of the flag before it, and its own in `NAME=value`."""
    for before, arg in zip(("", *args), args, strict=False):
        readings = [(before if before.startswith("-") and "=" not in before else "", arg)]
        if pair := _WHOLE_PAIR.fullmatch(arg):
            readings.append((pair[1], pair[2]))
            if inner := _WHOLE_PAIR.fullmatch(pair[2]):  # as in --env=NAME=value
                readings.append((inner[1], inner[2]))
        yield readings


def in_setting(name: str, value: str) -> Iterator[str]:
    value = value.strip()
    found = [value] if _named_secret(name, value) else []
    if len(value) > SHORTEST:
        found += _SHAPE.findall(value)
        found += (token for token in _SCHEME.findall(value) if found or not token.isalpha())
        for password in map("".join, _URL_PASSWORD.findall(value)):
            found += (each for each in (password, unquote(password)) if not _ORDINARY.match(each))
        for key, text in _PARAMETER.findall(value):
            found += (text, unquote_plus(text)) if _named_secret(key, text) else ()
        # Connection strings, cookies, JSON and shell lines hold settings of their own.
        for pair in _PAIR.finditer(value):
            text = pair[2].strip("\"'")
            spaced_words = pair[0].endswith(" ") and ":" not in pair[0] and not pair[1].startswith("-")
            if not spaced_words and (_named_secret(pair[1], text) or (name.lower() == "cookie" and len(text) > 15)):
                found.append(text)
    plain = (secret for secret in found if not (PLACEHOLDER.fullmatch(secret) or REFERENCE.search(secret)))
    return (secret for secret in plain if len(secret) >= SHORTEST)


def _named_secret(name: str, value: str) -> bool:
    if len(value) < SHORTEST:
        return False
    words = "_".join(_WORD.findall(REFERENCE.sub("", name))).lower()
    if _SETTING.search(words) or not (_SECRET_ANYWHERE.search(words) or _SECRET_LAST.search(words)):
        return False
    return not _ORDINARY.match(value) and not PLACEHOLDER.fullmatch(value.rpartition(" ")[2])
