"""The ways into a server's saved calls and out of them: from a call, from a file, to a file. No secret passes."""

from dataclasses import dataclass
from pathlib import Path

from mcp_desk.base.dirs import Dirs
from mcp_desk.base.errors import UsageError
from mcp_desk.client.calls import Call
from mcp_desk.client.connection import Connection
from mcp_desk.client.offers import Offer
from mcp_desk.servers.server import Server
from mcp_desk.suites.file import digest, read_file, write_file
from mcp_desk.suites.proposing import propose
from mcp_desk.suites.saved import SavedCall
from mcp_desk.suites.shelf import Suites
from mcp_desk.suites.variables import Concealer, known_to
from mcp_desk.traffic.redact import Redactor

_UNMISTAKABLE = 12


@dataclass(frozen=True)
class Imported:
    added: list[str]
    replaced: list[SavedCall]
    """As they were."""


class Keeper:
    """It notes what the connection knows when it is made, so its methods may run on another thread."""

    def __init__(self, suites: Suites, connection: Connection, dirs: Dirs) -> None:
        self._suites, self._dirs, self._name = suites, dirs, connection.server.name
        self._typed = suites.secrets[self._name]
        self._known = known_to(connection, dirs.env, self._typed)
        self._secrets = {*connection.redactor.secrets}
        self._offers: dict[str, Offer] = {offer.key: offer for offer in connection.catalog.listing("tools").offers}

    def save(self, call: Call) -> None:
        concealer = self._concealer(self._suites.of(self._name).calls)
        self._suites.add(self._name, propose(call, concealer))
        self._typed.update(concealer.values)

    def concealed(self, calls: list[SavedCall], others: list[SavedCall]) -> list[SavedCall]:
        concealer = self._concealer([*calls, *others])
        found = [concealer.concealed(call, self._offers.get(call.tool)) for call in calls]
        self._typed.update(concealer.values)
        return found

    def import_file(self, path: Path) -> Imported:
        """Only its tests are read. Its server is never started or saved."""
        if not (theirs := read_file(path, self._dirs).calls):
            raise UsageError(f"{path} has no tests.")
        with self._suites.editing(self._name) as suite:
            had = {call.name: call for call in suite.calls}
            calls = {call.name: call for call in self.concealed(theirs, suite.calls)}
            suite.calls, suite.file, suite.digest = list((had | calls).values()), str(path), digest(theirs)
        replaced = [had[name] for name, call in calls.items() if name in had and had[name].spelling != call.spelling]
        return Imported([name for name in calls if name not in had], replaced)

    def export_file(self, path: Path, server: Server, *, force: bool = False) -> list[str]:
        """As `write_file`. A file's tests are replaced unasked only if they are as they were last seen."""
        with self._suites.editing(self._name) as suite:
            # A secret may have come to light since a call was saved, as when the server had not started yet.
            calls = self.concealed(suite.calls, [])
            redactor = Redactor(secret for secret in self._secrets if len(secret) >= _UNMISTAKABLE)
            if leak := next((call for call in calls if redactor.text(call.spelling) != call.spelling), None):
                raise UsageError(f"Nothing was written: “{leak.name}” holds a secret. Put a variable in its place.")
            notes = write_file(path, server, calls, self._dirs, lambda old: force or digest(old.calls) == suite.digest)
            suite.calls, suite.file, suite.digest = calls, str(path), digest(read_file(path, self._dirs).calls)
        return notes

    def _concealer(self, calls: list[SavedCall]) -> Concealer:
        return Concealer(self._secrets, self._known, self._typed, calls)
