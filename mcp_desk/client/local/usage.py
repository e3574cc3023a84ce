"""What our servers cost: each one's processes, with their CPU and memory, measured in one pass for all."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil


class Member(NamedTuple):
    pid: int
    depth: int
    name: str
    cpu: float
    """Percent of one core since it was last measured; the first time, since it started."""
    memory: int
    """Resident bytes."""


class Usage(NamedTuple):
    time: float
    members: tuple[Member, ...]
    """Each parent before its children."""

    @property
    def cpu(self) -> float:
        return sum(member.cpu for member in self.members)

    @property
    def memory(self) -> int:
        return sum(member.memory for member in self.members)


class _Reading(NamedTuple):
    parent: int
    time: float
    spent: float
    cpu: float


_SHORTEST = 0.5
"""Seconds. CPU time comes in ticks, so over less than this a share of it is noise."""


class Sampler:
    """For one thread at a time, and not the window's."""

    def __init__(self) -> None:
        self._last: dict[psutil.Process, _Reading] = {}

    def sample(self, leaders: Iterable[int]) -> dict[int, Usage]:
        """By pid, without those that have gone."""
        last, self._last = self._last, {}
        by_pid: dict[int, psutil.Process] = {}
        children: dict[int, list[int]] = defaultdict(list)
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                # On Windows each question about a parent reads the table of all processes.
                reading = last.get(process) or _Reading(process.ppid(), process.create_time(), 0, 0)
                self._last[process], by_pid[process.pid] = reading, process
                children[reading.parent].append(process.pid)

        def family(pid: int, depth: int) -> Iterator[Member]:
            with suppress(psutil.Error, OSError):
                yield self._measure(by_pid[pid], depth)
            for child in sorted(children[pid]):
                yield from family(child, depth + 1)

        return {pid: Usage(time.monotonic(), tuple(family(pid, 0))) for pid in leaders if pid in by_pid}

    def _measure(self, process: psutil.Process, depth: int) -> Member:
        with process.oneshot():
            times, memory, words = process.cpu_times(), process.memory_info().rss, process.cmdline()
        # Not its name, which Linux cuts short, and which for Node is "MainThread". A title may hold arguments.
        program = words[0] if words else "(ended)"
        name = Path(program if Path(program).is_absolute() else program.partition(" ")[0]).name
        before, now, spent = self._last[process], time.time(), times.user + times.system
        if now - before.time >= _SHORTEST:
            cpu = max(0, 100 * (spent - before.spent) / (now - before.time))
            self._last[process] = _Reading(before.parent, now, spent, cpu)
        return Member(process.pid, depth, name, self._last[process].cpu, memory)
