"""String formats. JSON Schema makes them advice, so a mismatch is a warning and never stops a call."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Format:
    example: str
    shape: str

    def warning(self, text: str) -> str:
        return "" if re.fullmatch(self.shape, text[:2000]) else f"does not look like {self.example}"


_DATE = r"\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])"
_TIME = r"([01]\d|2[0-3]):[0-5]\d:\d\d(\.\d+)?([Zz]|[+-]\d\d:\d\d)"
_URI = Format("https://example.com", r"[A-Za-z][A-Za-z0-9+.-]*:\S+")

FORMATS = {
    "date": Format("2030-01-31", _DATE),
    "time": Format("09:30:00Z", _TIME),
    "date-time": Format("2030-01-31T09:30:00Z", f"{_DATE}[Tt]{_TIME}"),
    "duration": Format("PT1H30M", r"P[\dYMWDTHS.]+"),
    "email": Format("name@example.com", r"[^@\s]+@[^@\s]+"),
    "hostname": Format("example.com", r"[\w.-]+"),
    "ipv4": Format("192.0.2.1", r"\d{1,3}(\.\d{1,3}){3}"),
    "ipv6": Format("2001:db8::1", r"[0-9A-Fa-f.]*:[0-9A-Fa-f:.]+"),
    "uri": _URI,
    "url": _URI,
    "uuid": Format("123e4567-e89b-42d3-a456-426614174000", r"(-?[0-9A-Fa-f]){32}"),
}
