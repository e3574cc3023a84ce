"""Test an entry as its host would start it."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from mcp_desk.base.errors import UsageError
from mcp_desk.base.threads import in_thread
from mcp_desk.base.wording import printable
from mcp_desk.doctor.finding import Finding
from mcp_desk.doctor.programs import split_by
from mcp_desk.doctor.trial import logs
from mcp_desk.doctor.trial.surroundings import Surroundings, as_host_runs, folders_of
from mcp_desk.hosts.config import Place
from mcp_desk.hosts.hosts import Hosts
from mcp_desk.servers.commandline import join
from mcp_desk.servers.launch import at_home
from mcp_desk.servers.secrets import in_setting
from mcp_desk.traffic.preview import without_terminal_codes
from mcp_desk.traffic.store import TrafficStore
lazy from mcp_desk.doctor.trial.attempt import Attempt
lazy from mcp_desk.doctor.trial.causes import findings
lazy from mcp_desk.doctor.trial.evidence import best_surroundings


@dataclass(frozen=True)
class Trial:
    """No text in it holds a secret."""

    place: Place
    name: str
    connected: bool
    """It answered, if perhaps too late or with flaws, which are then among the findings."""
    seconds: float
    """Until it answered or failed."""
    tools: int
    findings: list[Finding]
    """The true cause first. There is one at least if it did not connect."""
    surroundings: Surroundings
    """With the entry's own variables, folder and time limit."""
    stderr: str
    log_file: Path | None
    log_lines: list[str]
    command: str = ""
    """The command line as it was run, or the address."""
    version: str = ""
    """The revision of MCP that was agreed on."""

    @property
    def path(self) -> list[str]:
        return folders_of(self.surroundings.env)


async def run(hosts: Hosts, traffic: TrafficStore, place: Place, name: str) -> Trial:
    """Raises `DeskError` if the file cannot be read, or has no entry of this name that makes sense."""
    attempt = await _aside(lambda: _planned(hosts, place, name))
    await attempt.make(traffic)
    return await _aside(lambda: _judged(attempt))


async def _aside[T](work: Callable[[], T]) -> T:
    return await asyncio.wrap_future(in_thread(work))


def _planned(hosts: Hosts, place: Place, name: str) -> Attempt:
    config = hosts.files.read(place)
    if config.fault:
        raise config.fault
    if not config.entry(name):
        raise UsageError(f"{place.host.name} ({place.shown}) has no server named “{name}”.")
    around = best_surroundings(place)
    entry = as_host_runs(place, name, config.raw[name], around)
    words, cwd = split_by(place, (entry.command, *entry.args)), entry.cwd
    if place.host.dialect.tilde:
        *words, cwd = (at_home(word, place.dirs) for word in (*words, cwd))
    attempt = Attempt(hosts, place, name, around, replace(entry, command=words[0], args=tuple(words[1:]), cwd=cwd))
    attempt.plan()
    return attempt


def _judged(attempt: Attempt) -> Trial:
    place, entry, launch = attempt.place, attempt.entry, attempt.launch
    log_file, log_lines = logs.recent(place, attempt.name)
    # A log may hold a secret that the entry had earlier.
    attempt.redactor.add(secret for line in log_lines for secret in in_setting("", line[:4096]))
    attempt.redactor.add(logs.argument_secrets(log_lines))

    def masked(text: str) -> str:
        return printable(attempt.redactor.text(without_terminal_codes(attempt.redactor.text(text))))

    found = [
        replace(
            each,
            problem=masked(each.problem),
            evidence=masked(each.evidence),
            remedy=masked(each.remedy),
            server=attempt.name,
            place=place,
        )
        for each in findings(attempt)
    ]
    words = (launch.program if launch else entry.command, *entry.args)
    env = {key: masked(value) for key, value in attempt.env.items()}
    return Trial(
        place,
        attempt.name,
        connected=not attempt.error,
        seconds=attempt.seconds,
        tools=attempt.tools,
        findings=found,
        surroundings=replace(
            attempt.around, env=env, variables={}, cwd=attempt.cwd, start_limit=entry.options.start_limit
        ),
        stderr=masked(attempt.stderr),
        log_file=log_file,
        log_lines=[masked(line)[:1000] for line in log_lines],
        command=masked(entry.url) if entry.remote else join(list(map(masked, words)), place.dirs.system),
        version=masked(attempt.version),
    )
