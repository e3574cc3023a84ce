"""What a bug report needs: versions, counts and faults. It quotes no name, command, address or message."""

import platform
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version

from mcp_desk import __version__
from mcp_desk.base.errors import FileError
from mcp_desk.base.preferences import amount
from mcp_desk.base.wording import count, size
from mcp_desk.desk import Desk
from mcp_desk.servers.installation import is_bundle
from mcp_desk.servers.keychain import Keychain

_MOST_FAULTS = 5
_UNREADABLE = "the file is damaged, newer or unreadable"


def diagnostics(desk: Desk) -> str:
    lines: list[str] = []
    for part in (_versions, _settings, _library, _keychain, _hosts, _faults):
        try:
            lines += part(desk)
        except Exception as error:  # this is wanted most when something is broken
            why = _UNREADABLE if isinstance(error, FileError) else type(error).__name__
            lines.append(f"{part.__name__[1:].capitalize()}: {why}")
    return "\n".join(lines)


def _versions(desk: Desk) -> Iterator[str]:
    yield f"MCP Desk {__version__}{', bundled' if is_bundle() else ''}"
    yield f"System: {platform.platform()}"
    found = [f"Python {platform.python_version()}"]
    for package in ("PySide6-Essentials", "mcp", "qasync", "keyring"):
        with suppress(PackageNotFoundError):
            found.append(f"{package} {version(package)}")
    yield f"Runs on: {', '.join(found)}"


def _settings(desk: Desk) -> Iterator[str]:
    values, fault = desk.preferences.reading()
    if fault:
        raise FileError(fault.message)
    yield f"Settings: {values.theme} theme, {'another' if values.registry else 'the default'} registry"
    limits = f"{count(values.traffic_days, 'day')} and up to {amount(values.traffic_size)}"
    yield f"Traffic: {size(desk.traffic.usage())}, kept for {limits}"


def _library(desk: Desk) -> Iterator[str]:
    kinds = Counter(server.transport for server in desk.library.servers().values())
    yield ", ".join([f"Library: {count(kinds.total(), 'server')}", *(f"{n} {kind}" for kind, n in kinds.items())])


def _keychain(desk: Desk) -> Iterator[str]:
    yield f"Keychain: {count(len(Keychain(desk.dirs).stored()), 'entry', 'entries')}"


def _hosts(desk: Desk) -> Iterator[str]:
    if desk.hosts.files.settings.fault:
        yield f"Hosts’ settings: {_UNREADABLE}"
    for config in desk.hosts.configs():
        host, entries = config.place.host, config.entries.values()
        name = "A host that was added" if host.custom else host.name
        if config.fault:
            yield f"{name}: {_UNREADABLE}"
        elif config.content is not None:
            tallies = (
                f"{number} {state}"
                for state in ("watched", "bridged", "off", "problem")
                if (number := sum(bool(getattr(entry, state)) for entry in entries))
            )
            yield ", ".join([f"{name}: {count(len(entries), 'server')}", *tallies]).replace("problem", "invalid")


def _faults(desk: Desk) -> Iterator[str]:
    faults = desk.faults.latest(_MOST_FAULTS)
    yield "\nLatest faults:" if faults else "Faults: none"
    yield from (f"\n{fault}" for fault in faults)
