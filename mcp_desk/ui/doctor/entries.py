"""Entries of hosts' files, in words."""

from collections.abc import Collection

from mcp_desk.base.wording import count, one_line
from mcp_desk.hosts.config import Place
from mcp_desk.hosts.entries.dialect import Entry
from mcp_desk.hosts.hosts import Hosts


def entry_at(hosts: Hosts, place: Place, name: str) -> Entry | None:
    held = next((config for config in hosts.configs(place.project) if config.place == place), None)
    return (held or hosts.files.read(place)).entry(name)


def host_of(place: Place) -> str:
    return f"{place.host.name} · {place.project.name}" if place.project else place.host.name


def quoted(name: str) -> str:
    return f"“{one_line(name, 60)}”"


def servers_of(entries: Collection[tuple[Place, str]]) -> str:
    """A server that several hosts have is one server."""
    return count(len({name for _, name in entries}), "server")


def spread_of(entries: Collection[tuple[Place, str]]) -> str:
    """Such as “3 servers in 2 hosts”. The hosts are told only if a server is in several."""
    if len({name for _, name in entries}) == len(entries):
        return servers_of(entries)
    hosts, places = {place.host for place, _ in entries}, {place for place, _ in entries}
    return f"{servers_of(entries)} in {count(len(hosts), 'host') if len(hosts) > 1 else count(len(places), 'file')}"
