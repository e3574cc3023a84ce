"""The servers that other programs are running now, those whose program has gone, and ending one."""

import os
import sys
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import psutil

from mcp_desk.base.dirs import Dirs
from mcp_desk.base.errors import ServerError
from mcp_desk.hosts.live import recognising
from mcp_desk.hosts.live.recognising import Signature, program_name
from mcp_desk.hosts.live.running import alive
from mcp_desk.hosts.table import Host
from mcp_desk.servers.commandline import join
from mcp_desk.servers.naming import suggest_name
from mcp_desk.servers.secrets import secrets_of
from mcp_desk.servers.server import Server
from mcp_desk.traffic.redact import Redactor

GRACE = 3.0
"""Seconds between asking and forcing."""
_ADOPTERS = ("systemd", "launchd", "init")


class Known(NamedTuple):
    server: Server
    host: Host | None
    """None for the library."""


@dataclass(frozen=True)
class Sighting:
    """A server's topmost process, standing for all below it."""

    process: psutil.Process
    name: str
    owner: str
    """Its host, or whatever else started it. Empty for an orphan."""
    command: str
    """With secrets masked."""
    started: float
    processes: int
    memory: int
    spared: str
    """Why it may not be ended, if it may not."""


class _Seen:
    """What is asked of a process only once."""

    def __init__(self, process: psutil.Process) -> None:
        self.process, self.pid = process, process.pid
        self.words, self.program = recognising.launched(recognising.words_of(process.cmdline())), ""
        with suppress(psutil.AccessDenied, OSError):
            self.program = process.exe()
        self.host = recognising.host_of(self.program, self.words)
        self.desk = self.pid == os.getpid() or recognising.is_desk(self.words)
        self.matches: tuple[object, list[tuple[Known, bool]]] = (None, [])

    @cached_property
    def first_parent(self) -> int:
        return self.process.ppid()

    def parent_pid(self) -> int:
        """Windows never changes it, and reads the table of all processes to tell it."""
        return self.first_parent if sys.platform == "win32" else self.process.ppid()


class Scanner:
    """Looks only at this user's processes. For one thread at a time, and not the window's."""

    def __init__(self, dirs: Dirs) -> None:
        self._dirs = dirs
        self._known: Sequence[Known] = ()
        self._signatures: list[tuple[Known, Signature]] = []
        self._seen: dict[psutil.Process, _Seen | None] = {}
        self._masked: dict[tuple[str, ...], str] = {}

    def scan(self, known: Sequence[Known]) -> list[Sighting]:
        """Orphans first. MCP Desk's own servers are left out."""
        if known != self._known:
            self._known, self._masked = known, {}
            self._signatures = [(each, Signature(each.server, self._dirs)) for each in known if each.server.command]
        tree = _Tree(self._look())
        sightings, taken = [], set[int]()
        for seen in sorted(tree.by_pid.values(), key=lambda each: len(tree.above(each))):
            with suppress(psutil.Error, OSError):
                if seen.pid not in taken and (sighting := self._sighting(seen, tree)):
                    sightings.append(sighting)
                    taken.update(each.pid for each in tree.family(seen))
        return sorted(sightings, key=lambda each: (each.owner, each.name, each.process.pid))

    def end(self, sighting: Sighting) -> None:
        """End a server and all below it, if a fresh look finds the same process and allows it. Raises `ServerError`."""
        same = (each for each in Scanner(self._dirs).scan(self._known) if each.process == sighting.process)
        if not (now := next(same, None)) or now.command != sighting.command:
            raise ServerError(f"{sighting.name} has already ended or changed, so nothing was done.")
        if now.spared:
            raise ServerError(f"{now.name} was not ended. {now.spared}")
        family = {now.process}
        for ask in (psutil.Process.terminate, psutil.Process.kill):  # each refuses a pid that has been used again
            for member in list(family):
                with suppress(psutil.Error):
                    family.update(member.children(recursive=True))
            for member in family:
                with suppress(psutil.Error):
                    ask(member)
            deadline = time.monotonic() + GRACE
            while (family := set(filter(alive, family))) and time.monotonic() < deadline:
                time.sleep(0.05)
        if family:
            pids = ", ".join(str(member.pid) for member in family)
            raise ServerError(f"{now.name} could not be ended (pid {pids}). It may need an administrator's rights.")

    def _look(self) -> list[_Seen]:
        before, self._seen, user = self._seen, {}, psutil.Process().username()
        for pid in psutil.pids():
            with suppress(psutil.Error, OSError):
                process = psutil.Process(pid)
                # A young process may yet become another program, as a wrapper script does.
                if process in before and time.time() - process.create_time() > 30:
                    self._seen[process] = before[process]
                else:
                    self._seen[process] = _Seen(process) if process.username() == user else None
        return [seen for seen in self._seen.values() if seen and seen.words]

    def _matches(self, seen: _Seen) -> list[tuple[Known, bool]]:
        """Each with whether it is strong."""
        if seen.matches[0] is not self._signatures:
            folder = ""
            with suppress(psutil.Error, OSError):
                folder = seen.process.cwd()
            found = ((known, signature.match(seen.words, folder)) for known, signature in self._signatures)
            seen.matches = self._signatures, [(known, match == "strong") for known, match in found if match]
        return seen.matches[1]

    def _sighting(self, seen: _Seen, tree: _Tree) -> Sighting | None:
        above, matches = tree.above(seen), self._matches(seen)
        keeper = next((each for each in above if each.host or each.desk), None)
        if seen.desk or (keeper and keeper.pid == os.getpid()):
            return None
        host = keeper.host if keeper else None
        # Ancestry makes a weak match worth showing, but never safe to end.
        matches = [(known, strong) for known, strong in matches if strong or (host and known.host is host)]
        if matches:
            known, strong = max(matches, key=lambda match: (match[1], match[0].host is host))
            server = known.server
            spared = "" if strong else "Its command is too common to be sure that it is this server."
        elif host and above[0] is keeper and not seen.host and recognising.speaks_of_mcp(seen.words):
            server = Server(suggest_name(seen.words[0], seen.words[1:]))
            spared = f"It is in none of the files that MCP Desk reads, so stop it in {host.name}."
        else:
            return None
        top = seen
        while above and recognising.is_shell_line(above[0].words) and len(tree.children[above[0].pid]) == 1:
            top = above.pop(0)
        family = list(tree.family(seen))
        if any(each.host or each.desk for each in family):
            spared = "It is, or it runs, a host or MCP Desk."
        owner = host.name if host else "Another MCP Desk" if keeper else _starter(top.process, above)
        memory = 0
        for each in family:
            with suppress(psutil.Error):
                memory += each.process.memory_info().rss
        command, started = self._command(seen.words, server), seen.process.create_time()
        return Sighting(seen.process, server.name, owner, command, started, len(family), memory, spared)

    def _command(self, words: list[str], server: Server) -> str:
        if (key := tuple(words)) not in self._masked:
            as_run = Server("", words[0], key[1:])
            redactor = Redactor(secrets_of(server, self._dirs.env) | secrets_of(as_run, {}))
            self._masked[key] = join([redactor.text(word) for word in words], self._dirs.system)
        return self._masked[key]


class _Tree:
    def __init__(self, processes: list[_Seen]) -> None:
        self.by_pid = {seen.pid: seen for seen in processes}
        self.children: dict[int, list[_Seen]] = defaultdict(list)
        self._parents: dict[int, _Seen] = {}
        for seen in processes:
            with suppress(psutil.Error):
                parent = self.by_pid.get(seen.parent_pid())
                # A parent that is younger than its child has only inherited the pid.
                if parent and parent is not seen and parent.process.create_time() <= seen.process.create_time():
                    self._parents[seen.pid] = parent
                    self.children[parent.pid].append(seen)

    def above(self, seen: _Seen) -> list[_Seen]:
        """Its ancestors, the nearest first."""
        line: list[_Seen] = []
        while (parent := self._parents.get(seen.pid)) and parent not in line:
            line.append(seen := parent)
        return line

    def family(self, seen: _Seen) -> Iterator[_Seen]:
        yield seen
        for child in self.children[seen.pid]:
            yield from self.family(child)


def _starter(process: psutil.Process, above: list[_Seen]) -> str:
    """The name of its parent; empty if that has gone."""
    if not (parent := process.parent()) or parent.pid == 1:
        return ""
    name = program_name(above[0].words[0] if above else parent.name())
    return "" if name in _ADOPTERS else name
