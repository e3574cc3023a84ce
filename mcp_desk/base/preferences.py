"""The user's settings for MCP Desk itself. Every launcher reads them, so what is slow is imported on first use."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple
lazy from urllib.parse import urlsplit

from mcp_desk.base.errors import FileError, UsageError
from mcp_desk.base.events import Event
from mcp_desk.base.files import Stamp, stamp
from mcp_desk.base.wording import listing, one_line
lazy from mcp_desk.base.document import Document

THEMES = ("system", "light", "dark")
MOST_DAYS = 36_500
LEAST_SIZE, MOST_SIZE = 10**7, 2**40

_UNITS = {"TiB": 2**40, "TB": 10**12, "GiB": 2**30, "GB": 10**9, "MiB": 2**20, "MB": 10**6}


class Values(NamedTuple):
    theme: str = "system"
    traffic_days: int = 14
    traffic_size: int = 2**30
    """In bytes."""
    registry: str = ""
    """An address with no slash at its end, or nothing for the official registry."""


_MEANWHILE = (
    f"Until then no old traffic is deleted. Without the file, traffic is kept for {Values().traffic_days} days."
)


class _State(NamedTuple):
    stamp: Stamp = None
    values: Values = Values()
    fault: FileError | None = None


class Preferences:
    """Reading never raises. While the file is damaged or newer, `fault` says why and `now` gives the defaults."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "settings.json"
        self.changed: Event[()] = Event()
        self._state = _State()
        self._announced: Stamp = stamp(self.path)

    def now(self) -> Values:
        return self.reading()[0]

    @property
    def fault(self) -> FileError | None:
        return self.reading()[1]

    def reading(self) -> tuple[Values, FileError | None]:
        """Both at one moment, for those who must not take the defaults for the user's choice."""
        state = self._state
        if (now := stamp(self.path)) != state.stamp or state.fault:  # mending permissions leaves the stamp as it is
            try:
                state = _State(now, self._parse(self._document().read()))
            except FileError as error:
                state = _State(now, fault=FileError(f"{error.message} {_MEANWHILE}"))
            self._state = state
        return state.values, state.fault

    def change(self, **given: object) -> None:
        """Fields of `Values`, as they are or as typed: `change(theme="dark", traffic_size="2 GiB")`."""
        wanted = checked(given)
        with self._document().edit() as content:
            self._parse(content)
            content.update(wanted)
        self.refresh()

    def refresh(self) -> None:
        """Notice what another process has changed."""
        if (now := stamp(self.path)) != self._announced:
            self._announced = now
            self.changed.emit()

    def _document(self) -> Document:
        return Document(self.path, version=1)

    def _parse(self, content: dict[str, Any]) -> Values:
        given = {key: value for key, value in content.items() if key != "version"}
        if not given and (now := stamp(self.path)) and now[1] < len('{"version":1}'):
            raise self._document().damaged("it is empty")  # as after a crash: it may have held longer limits
        try:
            return Values(**checked(given))
        except UsageError as error:
            raise self._document().damaged(error.message.rstrip(".")) from error


def checked(given: dict[str, object]) -> dict[str, Any]:
    for key in given.keys() - _CHECKS.keys():
        raise UsageError(f"There is no setting “{one_line(key, 40)}”. Choose {listing(list(_CHECKS), 'or')}.")
    return {key: _CHECKS[key](str(value).strip()) for key, value in given.items()}


def amount(octets: float) -> str:
    """A size limit as it would be typed."""
    fitting = [(octets / worth, unit) for unit, worth in _UNITS.items() if octets >= worth]
    exact = (f"{number:.10g} {unit}" for number, unit in fitting if round(number, 2) == number)
    return next(exact, f"{octets:.0f} bytes")


def _theme(text: str) -> str:
    if text.lower() not in THEMES:
        raise UsageError(f"“{one_line(text, 40)}” is not a theme. Choose {listing(THEMES, 'or')}.")
    return text.lower()


def _days(text: str) -> int:
    found = re.fullmatch(r"([0-9]{1,9}) *(?:d|days?)?", text, re.IGNORECASE)
    if not found or not 1 <= int(found[1]) <= MOST_DAYS:
        raise UsageError(f"“{one_line(text, 40)}” is not a whole number of days from 1 to {MOST_DAYS}, such as 30.")
    return int(found[1])


def _size(text: str) -> int:
    units = {unit.lower(): worth for unit, worth in _UNITS.items()} | {"": 1, "bytes": 1}
    found = re.fullmatch(r"([0-9]{1,15}(?:\.[0-9]+)?) *([a-z]*)", text.lower())
    octets = round(float(found[1]) * units.get(found[2], 0)) if found else 0
    if not LEAST_SIZE <= octets <= MOST_SIZE:
        span = f"from {amount(LEAST_SIZE)} to {amount(MOST_SIZE)}"
        raise UsageError(
            f"“{one_line(text, 40)}” is not a size {span}. Give it with its unit, such as 500 MB or 2 GiB."
        )
    return octets


def _registry(text: str) -> str:
    if not text:
        return ""
    try:
        parts = urlsplit(text)
        whole = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        whole = False
    # The address is not repeated: it may hold a password.
    if not whole or " " in text or not text.isprintable():
        raise UsageError("The registry’s address is not a web address. Write it like https://registry.example.")
    if "@" in parts.netloc or "?" in text or "#" in text:
        raise UsageError("The registry’s address cannot hold a user, a password, a ? or a #. Leave that part out.")
    return text.rstrip("/")


_CHECKS: dict[str, Callable[[str], object]] = {
    "theme": _theme,
    "traffic_days": _days,
    "traffic_size": _size,
    "registry": _registry,
}
