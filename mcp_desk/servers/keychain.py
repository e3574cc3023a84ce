"""Secrets, in the system's keychain or, on a machine that has none, in a file that only its owner can read.

`secrets.json` says where each one is. So asking for a secret that does not exist never makes the keychain prompt, a
keychain that is out of reach is told apart from an empty one, and a value in several parts is replaced in one step.
"""

import json
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
lazy from hashlib import sha256

lazy from keyring import core
lazy from keyring.backend import KeyringBackend

from mcp_desk.base.dirs import Dirs
from mcp_desk.base.document import Document
from mcp_desk.base.errors import FileError
from mcp_desk.base.exact_json import JsonObject

_WINDOWS_PART = 1200  # a credential holds 2,560 bytes of UTF-16
_FRESH = 86400  # a new secret may be in a form or a plan that has yet to be saved
_BUS = "DBUS_SESSION_BUS_ADDRESS"
_NAMES = {"macos": "the macOS Keychain", "windows": "the Windows Credential Manager", "linux": "the system keyring"}


class KeychainError(FileError):
    """The keychain is locked, refuses, or is out of reach."""


class Keychain:
    """Any method may wait for the user to unlock the keychain, so call it off the window's thread.

    Keys are not secret: they are written to the file.
    """

    def __init__(self, dirs: Dirs) -> None:
        self._dirs = dirs
        self._file = Document(dirs.data / "secrets.json", version=1)
        self._name = _NAMES[dirs.system]
        self._known: dict[str, tuple[JsonObject, str]] = {}

    def has(self, key: str) -> bool:
        """This never waits for the keychain."""
        return self._entry(key) is not None

    def editions(self, keys: Iterable[str]) -> dict[str, object]:
        """For each key, something that changes when its secret is replaced. This never waits for the keychain."""
        return {key: self._entry(key) for key in keys}

    def get(self, key: str) -> str | None:
        return self._read(key)[1]

    def set(self, key: str, value: str) -> None:
        while not self._replace(key, self._entry(key), value):
            pass

    def delete(self, key: str) -> None:
        while (entry := self._entry(key)) and not self._replace(key, entry, None):
            pass

    def swap(self, key: str, expected: str | None, value: str | None) -> bool:
        """Store `value` only if the key still holds `expected`, whatever other processes do. None is no value."""
        entry, current = self._read(key)
        return current == expected and self._replace(key, entry, value)

    def stored(self) -> list[str]:
        """The keys. This never waits for the keychain."""
        return list(self._entries(self._file.read()))

    def hold(self, keys: Iterable[str], seconds: float) -> None:
        """Note that these may be wanted for a while, though no file says so."""
        if there := [key for key in keys if self.has(key)]:
            with self._file.edit() as content:
                self._holds(content).update(dict.fromkeys(there, int(time.time() + seconds)))

    def held(self) -> frozenset[str]:
        return frozenset(key for key, until in self._holds(self._file.read()).items() if until > time.time())

    def unlock(self) -> None:
        """Let a locked keychain prompt or fail now, ahead of work whose result would otherwise be lost."""
        if self._for_writing():
            with self._system() as system:
                system.get_password("MCP Desk", "unlock")

    def where(self, key: str = "") -> str:
        """Where this secret is, or where a new one would go. The words follow "kept in"."""
        entry = self._entry(key)
        if "value" not in entry if entry else self._backend:
            return self._name
        return f"{self._dirs.short(self._file.path)}, a file that only you can read"

    def _entries(self, content: JsonObject) -> dict[str, JsonObject]:
        entries = content.setdefault("secrets", {})
        if not isinstance(entries, dict) or not all(map(_is_entry, entries.values())):
            raise self._file.damaged('"secrets" is not as MCP Desk wrote it')
        return entries

    def _holds(self, content: JsonObject) -> dict[str, float]:
        holds = content.setdefault("held", {})
        if not isinstance(holds, dict) or not all(isinstance(until, int | float) for until in holds.values()):
            raise self._file.damaged('"held" is not as MCP Desk wrote it')
        return holds

    def _entry(self, key: str) -> JsonObject | None:
        return self._entries(self._file.read()).get(key)

    def _read(self, key: str) -> tuple[JsonObject | None, str | None]:
        while entry := self._entry(key):
            if "value" in entry:
                return entry, entry["value"]
            if (known := self._known.get(key)) and known[0] == entry:
                return known
            with self._system() as system:
                parts = [system.get_password(service, key) or "" for service in self._services(entry)]
            if all(parts):
                with suppress(ValueError):
                    self._known[key] = known = entry, str(json.loads("".join(parts)))
                    return known
            if self._entry(key) == entry:  # not replaced meanwhile, so the user took it out of the keychain
                return entry, None
        return None, None

    def _replace(self, key: str, old: JsonObject | None, value: str | None) -> bool:
        """The keychain is used outside the file's lock, because it may wait for the user."""
        if old and "id" in old and self._for_writing():
            self.unlock()  # or a deleted secret would stay behind in it
        unused = new = None if value is None else self._write(key, value)
        try:
            with self._file.edit() as content:
                entries = self._entries(content)
                if entries.get(key) != old:
                    return False
                entries.pop(key, None)
                entries.update({key: new} if new else {})
                if new:
                    self._holds(content).setdefault(key, int(time.time() + _FRESH))
                else:
                    self._holds(content).pop(key, None)
                if new and "id" in new and _BUS in os.environ:
                    content["bus"] = os.environ[_BUS]
            unused = old
            if new and value is not None:
                self._known[key] = new, value
            return True
        finally:
            self._discard(key, unused)

    def _write(self, key: str, value: str) -> JsonObject:
        if not self._for_writing():
            return {"value": value}
        text = json.dumps(value)  # ASCII and never empty, which every keychain keeps exactly
        size = _WINDOWS_PART if self._dirs.system == "windows" else len(text)
        parts = [text[at : at + size] for at in range(0, len(text), size)]
        entry = {"id": os.urandom(6).hex(), "parts": len(parts)}
        try:
            with self._system() as system:
                for service, part in zip(self._services(entry), parts, strict=True):
                    system.set_password(service, key, part)
        except KeychainError:
            if len(parts) > 1:
                self._discard(key, entry)
            raise
        return entry

    def _discard(self, key: str, entry: JsonObject | None) -> None:
        for service in self._services(entry) if entry and "id" in entry else ():
            with suppress(KeychainError), self._system() as system:  # it may be gone already
                system.delete_password(service, key)

    def _services(self, entry: JsonObject) -> list[str]:
        """A name for each part: on Windows, `keyring` leaves old values behind where a name is used twice."""
        folder = sha256(os.fsencode(os.path.normcase(self._dirs.data.resolve()))).hexdigest()[:8]
        return [f"MCP Desk {folder}-{entry['id']}-{number}" for number in range(entry["parts"])]

    def _for_writing(self) -> bool:
        """Whether a new secret belongs in the keychain. One that is only out of reach, as over SSH, still counts."""
        if self._backend or "PYTHON_KEYRING_BACKEND" in os.environ:
            return self._backend is not None
        return any("id" in entry for entry in self._entries(self._file.read()).values())

    @cached_property
    def _backend(self) -> KeyringBackend | None:
        if isinstance(bus := self._file.read().get("bus"), str):
            os.environ.setdefault(_BUS, bus)  # Linux's keyring is found by it, and few hosts pass it on
        with self._explained():
            chosen = core.load_env() or core.get_keyring()
            return chosen if core.recommended(chosen) else None  # the others keep nothing, or keep plain text

    @contextmanager
    def _system(self) -> Iterator[KeyringBackend]:
        if self._backend is None:
            raise KeychainError(
                f"MCP Desk keeps its secrets in {self._name}, which cannot be reached from here. Run this in your "
                "desktop session. To keep new ones in a file, set PYTHON_KEYRING_BACKEND=keyring.backends.null.Keyring."
            )
        with self._explained():
            yield self._backend

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # each backend lets its own system's errors through
            raise KeychainError(
                f"Could not use {self._name}: it is locked, or it refused. Unlock it or allow access, then try again.",
                f"{type(error).__name__}: {error}",
            ) from error


def _is_entry(entry: object) -> bool:
    match entry:
        case {"value": str()} | {"id": str(), "parts": int()}:
            return True
    return False
