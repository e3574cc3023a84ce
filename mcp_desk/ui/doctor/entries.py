"""Entries of hosts' files, in words."""

from mcp_desk.base.wording import one_line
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
