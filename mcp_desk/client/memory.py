"""What earlier runs taught us about a server: its tools, to show before it starts, and whether it can be probed."""

from contextlib import suppress
from pathlib import Path

from mcp_desk.base import exact_json
from mcp_desk.base.document import Document
from mcp_desk.base.errors import FileError
from mcp_desk.base.exact_json import JsonObject
from mcp_desk.base.files import hashed_name
from mcp_desk.servers.server import Server


def launch_of(server: Server) -> str:
    """The same for two servers that are started alike, whatever their names."""
    return exact_json.dumps([server.command, server.args, server.cwd, server.url])


class Memory:
    """A cache: a fault in it costs a little time and is not worth a message.

    It goes by how a server is started, so it follows a rename, and an edit starts afresh.
    """

    def __init__(self, folder: Path, server: Server) -> None:
        self._folder, self._name = folder / "remembered", hashed_name(launch_of(server), 24)

    def recall(self, topic: str) -> JsonObject:
        try:
            return self._document(topic).read()
        except FileError:
            return {}

    def keep(self, topic: str, facts: JsonObject) -> None:
        with suppress(FileError), self._document(topic).edit() as content:
            content.update(facts)

    def _document(self, topic: str) -> Document:
        return Document(self._folder / f"{self._name}-{topic}.json", version=1)
