"""An entry's command, as the user is shown it before a test."""

from mcp_desk.hosts.config import Place
from mcp_desk.hosts.entries.dialect import Entry
from mcp_desk.hosts.entries.diffs import secrets_in
from mcp_desk.servers.commandline import join
from mcp_desk.traffic.redact import Redactor


def command_of(entry: Entry | None, place: Place, secrets: set[str] | None = None) -> str:
    """What a test would start or reach, with its secrets masked."""
    if not (entry and (server := entry.server)):
        return ""
    redactor = Redactor(secrets_in(entry.raw) | (secrets or set()))
    words = [redactor.text(word) for word in (server.url or server.command, *server.args)]
    return words[0] if server.remote else join(words, place.dirs.system)
