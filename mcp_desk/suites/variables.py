"""Taking the secrets out of a saved call: each becomes a variable, `${NAME}`, that is filled for a run."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace

from mcp_desk.base.names import free_name
from mcp_desk.client.offers import Offer
from mcp_desk.client.repeating import without_passwords
from mcp_desk.forms.values import Path
from mcp_desk.servers.secrets import SHORTEST, in_setting
from mcp_desk.servers.vault import REFERENCE
from mcp_desk.suites.saved import VARIABLE, SavedCall, variable_name
from mcp_desk.traffic.redact import MASK, Redactor
lazy from mcp_desk.client.connection import Connection

# Among a tool's arguments, "key" and "page_token" find things far more often than they unlock them.
_FINDS = re.compile(r"(?i)^(?!.*(api|access|private|secret)).*key$|page|next|cursor|continu")
_LONGEST_WORD = 10_000


def known_to(connection: Connection, ours: Mapping[str, str], typed: Mapping[str, str]) -> dict[str, str]:
    """What fills variables: what was typed, then the environment that the server was started with, or else ours."""
    started = connection.launch.env if connection.launch else {}
    return {**ours, **started, **{name: value for name, value in typed.items() if value}}


class Concealer:
    """Gives one secret the same name in every call, and two secrets never the same."""

    def __init__(
        self, secrets: Iterable[str], known: Mapping[str, str], typed: Mapping[str, str], calls: Iterable[SavedCall]
    ) -> None:
        """`known` are all the variables that have a value, and `typed` those of them that earlier calls gave."""
        self.values: dict[str, str] = {}
        """Of the variables that it has made."""
        self._secrets = set(secrets)
        # Not just any variable of the same value: a password may well be the user's name.
        usable = ((name, value) for name, value in known.items() if value in self._secrets or name in typed)
        self._names = {value: name for name, value in usable if VARIABLE.fullmatch(name)}
        self._taken = {*known, *(name for call in calls for name in call.variables)}

    def concealed(self, call: SavedCall, offer: Offer | None, *, masked: bool = False) -> SavedCall:
        """`masked` is for a call from the history, whose masks become variables that have no value yet."""
        passwords = set(without_passwords(offer, call.arguments)[1] if offer else ())
        literal = call.names_in_use() - set(call.variables)
        own = [f"${{{name}}}" for name in call.variables]
        found: dict[str, Path] = {}

        def is_password(text: str, path: Path) -> bool:
            return bool(path) and (path[-1], text) in passwords and not any(use in text for use in own)

        def look(text: str, path: Path) -> str:
            secrets = [text] if is_password(text, path) else self._secrets_in(text, path)
            for secret in secrets:
                if not any(use in secret for use in own) and MASK not in secret:
                    found.setdefault(secret, path)
            return text

        call.with_texts(look)
        # A short password is replaced only in its own field, since it turns up anywhere by chance.
        spots = sorted((*own, *(each for each in found if len(each) >= SHORTEST)), key=len, reverse=True)
        spots += [MASK] * masked
        if not found and not masked:
            return call
        spot, names = re.compile("|".join(map(re.escape, spots)) or "(?!)"), list(call.variables)

        def use(secret: str, path: Path) -> str:
            if secret in own:
                return secret
            names.append(self._name(secret, call.tool, found.get(secret, path), literal))
            return f"${{{names[-1]}}}"

        def hide(text: str, path: Path) -> str:
            if text in found and is_password(text, path):
                return use(text, path)
            return spot.sub(lambda secret: use(secret[0], path), text)

        changed = call.with_texts(hide)
        return replace(
            changed, name=Redactor(set(spots) - set(own)).text(call.name), variables=tuple(dict.fromkeys(names))
        )

    def _secrets_in(self, text: str, path: Path) -> Iterator[str]:
        yield from (secret for secret in self._secrets if secret in text)
        yield from REFERENCE.findall(text)
        key = _last_key(path)
        # Prose and source code are full of "key: value", so only their single words are judged, by their shape.
        whole = text.startswith(("-----BEGIN", "Bearer ", "Basic ")) or any(in_setting(key, "x" * SHORTEST))
        named = [(key, text)] if whole and not _FINDS.search(key) else []
        for name, value in named or (("", word) for word in text.split() if len(word) >= 20):
            if len(value) <= _LONGEST_WORD:
                yield from (secret for secret in in_setting(name, value) if secret in text)

    def _name(self, secret: str, tool: str, path: Path, literal: Collection[str]) -> str:
        name = self._names.get(secret)
        if name is None or name in literal:
            name = free_name(variable_name(tool, _last_key(path) or "secret"), {*self._taken, *literal}, "_")
            self._taken.add(name)
            if secret != MASK:
                self._names[secret], self.values[name] = name, secret
        return name


def _last_key(path: Path) -> str:
    return next((key for key in reversed(path) if isinstance(key, str)), "")
