"""`mcp-desk doctor`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
lazy import asyncio
lazy from textwrap import indent

lazy from mcp_desk.base.errors import DeskError, UsageError
lazy from mcp_desk.base.wording import count, duration
lazy from mcp_desk.cli.common import findings
lazy from mcp_desk.cli.output import say, show
lazy from mcp_desk.desk import Desk
lazy from mcp_desk.doctor.finding import Finding
lazy from mcp_desk.doctor.shown import command_of
lazy from mcp_desk.doctor.together import planned
lazy from mcp_desk.hosts.changes.plan import Plan
lazy from mcp_desk.hosts.config import Place
lazy from mcp_desk.hosts.settings import project_folder


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", nargs="?", default="", help="only this server")
    parser.add_argument("--host", metavar="ID", help="only this host; with NAME, start the server as this host does")
    parser.add_argument("--project", metavar="DIR", help="this project's files, in place of the remembered projects'")
    parser.add_argument("--fix", action="store_true", help="apply the fixes that need no choice")
    parser.add_argument("--dry-run", action="store_true", help="print their diffs; write nothing and start nothing")
    parser.add_argument("--restart-host", action="store_true", help="quit Claude Desktop, write, and open it again")
    parser.add_argument("--json", action="store_true", help="print the findings as JSON")


def run(desk: Desk, options: Namespace) -> int:
    visit = _Visit(desk, options)
    found = visit.examine()
    if options.name and not found and not visit.places():
        where = visit.host.name if visit.host else "any host"
        raise UsageError(f"“{options.name}” is not registered in {where}. `mcp-desk hosts` shows the names.")
    if options.dry_run:
        visit.planned(found)
        say("This was a dry run: nothing was written.")
        return findings.show(found, options.json)
    if options.fix:
        found = visit.fix(found)
    if options.name and visit.host:
        tried = visit.test(found)
        while options.fix and (cause := next(filter(visit.is_new, tried), None)):
            found = visit.fix(found, cause)
            tried = visit.test(found)
        settled = {(each.place, each.rule) for each in tried}  # a test's word replaces a doubt
        found = [each for each in found if each.severity == "error" or (each.place, each.rule) not in settled]
        found = sorted([*found, *tried], key=lambda finding: finding.severity != "error")
    code = findings.show(found, options.json)
    if not options.fix and (sure := sum(finding.is_sure for finding in found)):
        say(f"Add --fix to apply {count(sure, 'fix', 'fixes')}, with a backup.")
    return code


class _Visit:
    def __init__(self, desk: Desk, options: Namespace) -> None:
        files = desk.hosts.files
        self.host = None if options.host is None else files.host(options.host)
        self._project = None if options.project is None else project_folder(options.project, desk.dirs)
        self._desk, self._options = desk, options
        self._show: Callable[[str], None] = say if options.json else show
        self._tried: set[object] = set()

    def examine(self) -> list[Finding]:
        return self._desk.doctor.examine(self._options.name, self.host, self._project)

    def places(self) -> list[Place]:
        return [place for place, _ in self._desk.doctor.entries(self._options.name, self.host, self._project)]

    def is_new(self, finding: Finding) -> bool:
        """It has a sure fix that has not had its turn."""
        return finding.is_sure and finding.identity not in self._tried

    def planned(self, found: list[Finding], cause: Finding | None = None) -> Plan | None:
        """The fix of a cause that a test has shown, or else all the sure ones. Prints the diff."""
        try:
            if cause:
                self._tried.add(cause.identity)
                plan = planned(cause, can_ask=False)
            elif any(finding.is_sure for finding in found):
                plan = self._desk.doctor.fix_all(self._options.name, self.host, self._project, can_ask=False)
            else:
                return None
        except DeskError as error:
            say(f"Warning: {error.message}")
            return None
        for ask in plan.asks:
            say(f"Warning: {ask.message}")
        if diff := plan.diff:
            self._show(diff)
        return plan

    def fix(self, found: list[Finding], cause: Finding | None = None) -> list[Finding]:
        """Returns what is left."""
        if not (plan := self.planned(found, cause)):
            return found
        say(self._desk.hosts.apply(plan, restart=self._options.restart_host).message)
        return self.examine()

    def test(self, known: list[Finding]) -> list[Finding]:
        """What starting the server adds to the findings that are `known`."""
        # A project's file may be a stranger's, so its command runs only if the project is named.
        name, places = self._options.name, [each for each in self.places() if each.project in (None, self._project)]
        if not places:
            say("It was not started." if known else "It was not started. Name its project with --project DIR.")
            return []
        place = places[-1]
        command = command_of(self._desk.hosts.files.read(place).entry(name), place)
        say(f"Testing “{name}” as {place.host.name}: {command}")
        trial = asyncio.run(self._desk.doctor.trial(place, name))
        if trial.connected:
            say(f"It connected in {duration(trial.seconds)}, with {count(trial.tools, 'tool')}.")
        elif all(finding.severity == "advice" for finding in trial.findings):
            say(f"Only {place.host.name} can tell whether it connects.")
        else:
            say(f"It did not connect, with the environment from {trial.surroundings.source}.")
        if trial.log_file and trial.log_lines:
            lines = indent("\n".join(trial.log_lines), "  ")
            say(f"From {place.host.name}’s log, {place.dirs.short(trial.log_file)}:\n{lines}")
        errors = [each for each in known if each.severity == "error" and each.place == place]
        if errors and not trial.connected:  # they are the cause, in the words of the file
            return []
        return [each for each in trial.findings if each.rule not in {error.rule for error in errors}]
