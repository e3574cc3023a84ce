"""Which of the user's servers each entry of the registry is."""

from contextlib import suppress

from mcp_desk.base.errors import FileError
from mcp_desk.desk import Desk
from mcp_desk.registry.entry import Entry
from mcp_desk.servers.server import Server
lazy from mcp_desk.registry.recognising import running


class Installed:
    """As things stood when it was made."""

    def __init__(self, desk: Desk) -> None:
        self.added: dict[str, list[Server]] = {}
        """By an entry's name, the servers that came from it."""
        self._others: list[Server] = []
        self._recognised: dict[str, list[Server]] = {}
        """By the text of an entry that has been asked about, those of the others that run it."""
        with suppress(FileError):  # the window says what is wrong with the file
            for server in desk.servers().values():
                if origin := desk.registry.origin_of(server):
                    self.added.setdefault(origin.name, []).append(server)
                else:
                    self._others.append(server)

    def of(self, entry: Entry) -> list[Server]:
        if self._others and entry.text not in self._recognised:
            self._recognised[entry.text] = running(entry, self._others)
        return self.added.get(entry.name, []) + self._recognised.get(entry.text, [])
