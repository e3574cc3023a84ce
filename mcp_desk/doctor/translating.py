"""An entry that is spelled for another host, or nearly right, in the spelling of the host that has it."""

from mcp_desk.base.exact_json import Json, JsonObject
from mcp_desk.hosts.config import Place
from mcp_desk.hosts.entries.dialect import Entry
from mcp_desk.hosts.entries.guessing import SWITCHES, understood


def translated(name: str, raw: Json, place: Place) -> JsonObject | None:
    """None if it makes no sense in any dialect, or if this host cannot hold such a server."""
    dialect, entry = place.host.dialect, understood(name, raw, place.dirs.system)
    if not (entry and entry.server and entry.server.transport in dialect.types):
        return None
    rest = entry.raw | ({"cwd": entry.server.cwd} if entry.server.cwd and "cwd" not in dialect.keys else {})
    written = dialect.write(entry.server, Entry(rest, None), {})
    written = {key: value for key, value in written.items() if key not in rest} | written
    if entry.off:
        written |= dict([dialect.off or SWITCHES[0]])
    return None if dialect.read(name, written, place.meanings).problem else written
