"""Entries of hosts' files, in words."""

from mcp_desk.base.wording import one_line
from mcp_desk.hosts.config import Place
from mcp_desk.hosts.dialect import Entry
from mcp_desk.hosts.diffs import secrets_in
from mcp_desk.hosts.hosts import Hosts
from mcp_desk.servers.commandline import join
from mcp_desk.traffic.redact import Redactor


def entry_at(hosts: Hosts, place: Place, name: str) -> Entry | None:
    held = next((config for config in hosts.configs(place.project) if config.place == place), None)
    return (held or hosts.files.read(place)).entry(name)


def command_of(entry: Entry | None, place: Place, secrets: set[str] | None = None) -> str:
    """What a test would start or reach, with its secrets masked."""
    if not (entry and (server := entry.server)):
        return ""
    redactor = Redactor(secrets_in(entry.raw) | (secrets or set()))
    words = [redactor.text(word) for word in (server.url or server.command, *server.args)]
    return words[0] if server.remote else join(words, place.dirs.system)


def host_of(place: Place) -> str:
    return f"{place.host.name} · {place.project.name}" if place.project else place.host.name


def quoted(name: str) -> str:
    return f"“{one_line(name, 60)}”"
