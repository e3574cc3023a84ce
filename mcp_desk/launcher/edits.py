"""Tells a user's edits from what a server builds each time that it starts, which would restart it for ever."""

from collections import Counter
from pathlib import Path

_OWN_WRITING = 3  # a file that changes during this many starts in a row is written by the server


class Edits:
    def __init__(self) -> None:
        self._changed_in_start: Counter[Path] = Counter()

    def among(self, changes: dict[Path, float], up_at: float) -> list[Path]:
        """`up_at` is when the latest start was over."""
        for path, when in changes.items():
            self._changed_in_start[path] = self._changed_in_start[path] + 1 if when <= up_at else 0
        return [path for path in changes if self._changed_in_start[path] < _OWN_WRITING]
