"""One start of an entry as its host would make it, and all that was seen of it."""

import asyncio
import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import psutil

from mcp_desk.base.errors import DeskError, ServerError
from mcp_desk.client.connection import Connection, Guise
from mcp_desk.client.errors import Disconnected
from mcp_desk.client.local.login_shell import environment_of_shell, in_terminal
from mcp_desk.client.oauth.sign_in import SignIn
from mcp_desk.client.protocol import sdk
from mcp_desk.client.protocol.link import Link
from mcp_desk.doctor import fixes
from mcp_desk.doctor.finding import Fix
from mcp_desk.doctor.trial.surroundings import Surroundings, folders_of, merged, with_folders
from mcp_desk.hosts.config import Place
from mcp_desk.hosts.entries.launched import without_launcher
from mcp_desk.hosts.hosts import Hosts
from mcp_desk.servers.concealing import revealed
from mcp_desk.servers.keychain import Keychain
from mcp_desk.servers.launch import Launch, find_program, with_env_file
from mcp_desk.servers.secrets import secrets_of
from mcp_desk.servers.server import FIRST_STATELESS, Options, Server
from mcp_desk.traffic.redact import Redactor
from mcp_desk.traffic.store import TrafficStore

OVERTIME = 30.0
"""Seconds that we wait longer than the host, to tell a slow server from one that never answers."""
QUIET = 2.0
"""Seconds between looks at whether a silent server has opened a port instead."""
_MOST_PRINTED = 10


@dataclass
class Attempt:
    """No text in it is masked."""

    hosts: Hosts
    place: Place
    name: str
    around: Surroundings
    entry: Server
    """As the host runs it."""
    redactor: Redactor = field(default_factory=lambda: Redactor(()))
    env: dict[str, str] = field(default_factory=dict, repr=False)
    launch: Launch | None = None
    error: str = ""
    """Empty if it connected."""
    stderr: str = ""
    printed: list[str] = field(default_factory=list)
    """The first lines of stdout that are no messages."""
    garbled: str = ""
    """A message that is not UTF-8."""
    seconds: float = 0
    timed_out: bool = False
    version: str = ""
    tools: int = 0
    tools_problem: str = ""
    status: int = 0
    """Of HTTP."""
    serves_at: str = ""
    """The address at which a program that is silent on stdout speaks MCP."""

    @cached_property
    def server(self) -> Server:
        return without_launcher(self.entry)

    @property
    def cwd(self) -> Path:
        return self.around.cwd / self.server.cwd

    @property
    def host(self) -> str:
        return self.place.host.name

    @property
    def said(self) -> str:
        return "\n".join(filter(None, (*self.printed, self.stderr)))

    @property
    def tail(self) -> str:
        """Without the stack, which would push out what went wrong."""
        lines = (line for line in self.redactor.text(self.said).splitlines() if not line.startswith("    at "))
        return "\n".join([line[:500] for line in lines if line.strip()][-12:])

    @cached_property
    def program(self) -> str:
        """The server's own. Empty if it is not found."""
        return self.launch.program if self.launch and self.server is self.entry else self.found(self.server.command)

    @cached_property
    def folders(self) -> list[Path]:
        """Where its files may be, the likeliest first: around its script, and where the user may have run it."""
        place, words = self.place, (*self.server.args, self.server.command)
        home = place.dirs.home
        files = [self.cwd / word for word in words if os.path.isfile(self.cwd / word)][:1]
        near = [folder for file in files for folder in file.parents[:3] if folder not in home.parents]
        return list(dict.fromkeys(filter(None, (*near, place.project, home))))

    def fix(self, label: str, done: str, change: fixes.Change, *, sure: bool = True) -> Fix:
        return fixes.entry_fix(self.hosts, self.place, self.name, label, done, change, sure=sure)

    def words_fix(self, label: str, change: Callable[[list[str]], list[str]]) -> Fix:
        """Changes the command line. In a shared file that is the user's choice, since it may hold only here."""
        return self.fix(label, "Changed the command", fixes.of_command(self.place, change), sure=not self.place.shared)

    @cached_property
    def ours(self) -> dict[str, str]:
        """The user's environment, as in a terminal."""
        dirs = self.place.dirs
        shell = {} if in_terminal(dirs) else environment_of_shell(dirs)
        return with_folders(merged(dirs, shell, dirs.env), [*folders_of(shell), *folders_of(dirs.env)])

    def found(self, command: str, env: dict[str, str] | None = None) -> str:
        """Where a program is, for the server or in another environment. Empty if nowhere."""
        with suppress(ServerError):
            return find_program(command, (self.env if env is None else env).get("PATH", ""), self.cwd)
        return ""

    def plan(self) -> None:
        """It may wait for the disk and the keychain."""
        dirs, entry = replace(self.place.dirs, env=self.around.env), self.entry
        self.redactor.add({*secrets_of(entry, self.around.variables), *secrets_of(self.server, self.place.dirs.env)})
        with suppress(DeskError):  # the launcher says what is wrong
            ready, secrets = revealed(self.server, Keychain(self.place.dirs))
            self.redactor.add({*secrets, *secrets_of(ready, {})})
        if entry.remote:
            return
        self.env, cwd = merged(dirs, dirs.env, entry.env), self.around.cwd / entry.cwd
        try:
            if not os.path.isdir(cwd):
                raise ServerError(f"Its folder, {cwd}, does not exist.")
            self.env = merged(dirs, with_env_file(replace(entry, cwd=str(cwd)), dirs).env, entry.env)
            self.redactor.add(secrets_of(entry, self.env))
            folders = folders_of(self.env)
            if self.place.host.habits.origin == "desktop":  # it finds the program by itself, before the start
                folders += folders_of(self.around.env)
            program = find_program(entry.command, os.pathsep.join(folders), cwd)
        except ServerError as error:
            self.error = error.message
            return
        args = list(entry.args)
        if self.server is not entry:  # or our launcher would record it as the host's own run
            args.insert(args.index("--"), f"--host-name={self._source}")
        self.launch = Launch(program, tuple(args), self.env, cwd)

    async def make(self, traffic: TrafficStore) -> None:
        if self.error:
            return
        await sdk.loaded(remote=self.entry.remote)  # which is no part of the server's time
        patience = min(self.entry.options.start_limit + OVERTIME, Options.start_limit)
        server = replace(self.entry, options=Options(start_limit=patience))
        await self._connect(server, traffic)
        if self.error and server.transport == "http" and self.status in (200, 400):
            newest = replace(server, options=Options(start_limit=patience, protocol=FIRST_STATELESS))
            if await self._answers(newest, traffic):
                await self._connect(newest, traffic)

    @property
    def _source(self) -> str:
        return f"Test as {self.host}"

    def _connection(self, server: Server, traffic: TrafficStore) -> Connection:
        guise = Guise(self._source, bool(self.place.host.habits.stateless), self.launch, self._overhear)
        connection = Connection(server, self.place.dirs, traffic, guise)
        connection.redactor.add(self.redactor.secrets)
        if server.remote:
            connection.sign_in = _NoSignIn(server, self.place.dirs, connection.redactor)
        return connection

    async def _connect(self, server: Server, traffic: TrafficStore) -> None:
        connection = self._connection(server, traffic)
        links: list[Link] = []
        began = time.monotonic()

        def note_link() -> None:
            nonlocal began
            if connection.link and connection.link not in links:
                links.append(connection.link)
                began = time.monotonic()

        connection.changed.listen(note_link)
        connection.start()
        waiting = asyncio.ensure_future(connection.session())
        looking = asyncio.ensure_future(self._look_for_port(connection, traffic))
        try:
            await asyncio.wait([waiting, looking], return_when=asyncio.FIRST_COMPLETED)
            self.seconds = time.monotonic() - began
            if not waiting.done():
                self.serves_at = looking.result()
                raise ServerError(f"{self.name} did not answer on stdio.")
            looking.cancel()
            self.version, self.error = waiting.result().version, ""
            await self._list_tools(connection)
        except ServerError as error:
            self.error, self.stderr = error.message, error.detail
            self.timed_out = self.seconds >= server.options.start_limit * 0.98
        finally:
            if links and self.launch:
                self.stderr = links[-1].failure(self.name).detail
            self.status = getattr(links[-1], "status", 0) if links else 0
            for task in (waiting, looking):
                task.cancel()
            # Shielded, so that a second cancel does not leave the server behind.
            await asyncio.shield(asyncio.gather(connection.stop(), waiting, looking, return_exceptions=True))

    async def _list_tools(self, connection: Connection) -> None:
        declared = connection.catalog.can("tools")
        try:
            listing = await connection.catalog.load("tools") if declared else None
        except Disconnected:
            raise await connection.why_lost() from None
        except ServerError as error:
            self.tools_problem = error.message
            return
        if listing:
            self.tools, self.tools_problem = len(listing.offers), listing.problem

    async def _look_for_port(self, connection: Connection, traffic: TrafficStore) -> str:
        """Ends only with an address at which the server's own processes answer. Each is asked once."""
        asked: set[str] = set()
        while True:
            await asyncio.sleep(QUIET)
            for origin in await asyncio.to_thread(_listening, connection.pid):
                for url in () if origin in asked else (f"{origin}/mcp", f"{origin}/sse", f"{origin}/"):
                    asked.add(origin)
                    server = Server(self.name, transport="http", url=url, options=Options(start_limit=3))
                    if await self._answers(server, traffic):
                        await asyncio.sleep(QUIET)  # it may be about to serve stdio as well
                        return url

    async def _answers(self, server: Server, traffic: TrafficStore) -> bool:
        connection = self._connection(server, traffic)
        connection.start()
        try:
            await connection.session()
        except ServerError:
            return False
        finally:
            await connection.stop()
        return True

    def _overhear(self, lines: list[bytes]) -> None:
        for line in lines:
            if not (line.lstrip().startswith((b"{", b"[{")) and b'"jsonrpc"' in line):
                if len(self.printed) < _MOST_PRINTED and (text := self._start_of(line)) not in ("", *self.printed):
                    self.printed.append(text)
            elif not self.garbled:
                try:
                    line.decode()
                except UnicodeDecodeError:
                    self.garbled = self._start_of(line)

    def _start_of(self, line: bytes) -> str:
        return self.redactor.bytes(line[: 2**16])[:500].decode(errors="backslashreplace").rstrip()


class _NoSignIn(SignIn):
    """The host has tokens of its own, so ours would prove nothing."""

    applies = False


def _listening(pid: int | None) -> list[str]:
    """The loopback addresses at which a process or one below it takes connections."""
    origins = []
    with suppress(psutil.Error, OSError):
        for process in (psutil.Process(pid), *psutil.Process(pid).children(recursive=True)) if pid else ():
            for each in process.net_connections("tcp"):
                if each.status == psutil.CONN_LISTEN and each.laddr.ip in ("127.0.0.1", "0.0.0.0", "::", "::1"):
                    origins.append(f"http://{'[::1]' if ':' in each.laddr.ip else '127.0.0.1'}:{each.laddr.port}")
    return origins
