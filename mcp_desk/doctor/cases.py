"""What a rule is given: one host's file, or one entry of it."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from mcp_desk.base.dirs import Dirs
from mcp_desk.base.errors import FileError
from mcp_desk.base.exact_json import Json, JsonObject
from mcp_desk.doctor import fixes
from mcp_desk.doctor.finding import Finding, Fix, Severity
from mcp_desk.doctor.programs import Programs, split_by
from mcp_desk.doctor.trial.surroundings import Surroundings, as_host_runs, merged, surroundings
from mcp_desk.hosts.config import Config, Place
from mcp_desk.hosts.entries.dialect import Dialect, Entry
from mcp_desk.hosts.entries.diffs import secrets_in
from mcp_desk.hosts.entries.launched import without_launcher
from mcp_desk.hosts.entries.references import stood_for
from mcp_desk.hosts.hosts import Hosts
from mcp_desk.hosts.table import Host
from mcp_desk.servers.library import Library
from mcp_desk.servers.server import Server
from mcp_desk.traffic.redact import Redactor


@dataclass
class FileCase:
    hosts: Hosts
    library: Library
    programs: Programs
    config: Config

    @property
    def place(self) -> Place:
        return self.config.place

    @property
    def host(self) -> Host:
        return self.place.host

    @property
    def dialect(self) -> Dialect:
        return self.host.dialect

    @property
    def dirs(self) -> Dirs:
        return self.place.dirs

    @cached_property
    def surroundings(self) -> Surroundings:
        return surroundings(self.place)

    @cached_property
    def own(self) -> dict[str, Server] | None:
        """The library's servers. None if it cannot be read, which the fronts say."""
        try:
            return self.library.servers()
        except FileError:
            return None

    def finding(self, rule: str, severity: Severity, problem: str, evidence: str, remedy: str, *fixes: Fix) -> Finding:
        return Finding(rule, severity, problem, evidence, remedy, place=self.place, fixes=fixes)


@dataclass
class Case(FileCase):
    name: str
    entry: Entry
    file: FileCase = field(repr=False)

    @classmethod
    def of(cls, file: FileCase, name: str) -> Case:
        return cls(file.hosts, file.library, file.programs, file.config, name, file.config.entries[name], file)

    @property
    def raw(self) -> JsonObject:
        return self.entry.raw if isinstance(self.entry.raw, dict) else {}

    @property
    def off(self) -> bool:
        """Also of an entry that makes no sense."""
        return self.entry.off or self.name in self.config.off_in or self.dialect.is_off(self.raw)

    @cached_property
    def runs(self) -> Server:
        """The server as the host starts it, or as our launcher does for the host."""
        server = as_host_runs(self.place, self.name, self.raw, self.file.surroundings)
        if (inner := without_launcher(server)) is not server:
            return inner
        command, *args = split_by(self.place, (server.command, *server.args))
        return server if command == server.command else replace(server, command=command, args=tuple(args))

    @cached_property
    def folder(self) -> Path:
        """Where it starts."""
        return self.file.surroundings.cwd / self.runs.cwd

    @cached_property
    def search_path(self) -> str:
        return merged(self.dirs, self.runs.env).get("PATH") or self.file.surroundings.env.get("PATH", os.defpath)

    @cached_property
    def settings(self) -> list[tuple[str, str, str]]:
        """Each text that reaches the server, as the file spells it: the key that it is under, its name, and itself."""
        keys = {"args", "httpUrl", "serverUrl", "url", "envFile", "path", *self.dialect.keys.values()}
        nested = self.raw.get(self.dialect.shape.nest)
        fields = self.raw | nested if isinstance(nested, dict) else self.raw
        return [
            (key, *each) for key, value in fields.items() if key in keys and value is not nested
            for each in _named(key, value)
        ]  # fmt: skip

    def finding(
        self, rule: str, severity: Severity, problem: str, evidence: str, remedy: str, *fixes: Fix, no_secret: str = ""
    ) -> Finding:
        """Its texts are masked here, so that no rule has to."""
        secrets = secrets_in(self.entry.raw) | stood_for((self.file.own or {}).get(self.name), self.entry.server)
        problem, evidence, remedy = map(Redactor(secrets - {no_secret}).text, (problem, evidence, remedy))
        return Finding(rule, severity, problem, evidence, remedy, self.name, self.place, fixes=fixes)

    def fix(self, label: str, done: str, change: fixes.Change, *, sure: bool = True) -> Fix:
        return fixes.entry_fix(self.hosts, self.place, self.name, label, done, change, sure=sure)

    def command_fix(self, label: str, done: str, change: Callable[[list[str]], list[str]], *, sure: bool = True) -> Fix:
        return self.fix(label, done, fixes.of_command(self.place, change), sure=sure)

    def removal(self) -> Fix:
        return Fix("Remove the entry", lambda _: self.hosts.plan.unregister([self.name], [self.place]), sure=False)


def _named(key: str, value: Json) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        yield from ((name, text) for name, text in value.items() if isinstance(text, str))
    elif isinstance(value, list):
        for before, text in zip(["", *value], value, strict=False):
            if isinstance(text, str):
                yield before if str(before).startswith("--") and "=" not in before else key, text
    elif isinstance(value, str):
        yield key, value
