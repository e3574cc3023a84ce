"""`mcp-desk doctor`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from textwrap import indent

from mcp_desk.base.errors import DeskError, UsageError
from mcp_desk.base.wording import count, duration
from mcp_desk.cli import findings
from mcp_desk.cli.output import say, show
from mcp_desk.desk import Desk
from mcp_desk.doctor.finding import Finding
from mcp_desk.hosts.config import Place
from mcp_desk.hosts.plan import Plan
from mcp_desk.hosts.settings import project_folder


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
        for finding in filter(_is_sure, found):
            visit.planned(finding)
        say("This was a dry run: nothing was written.")
        return findings.show(found, options.json)
    if options.fix:
        found = visit.fix(found)
    if options.name and visit.host:
        tried = visit.test(found)
        while options.fix and any(map(visit.is_new, tried)):
            found = visit.fix([*tried, *found], once=tried)
            tried = visit.test(found)
        found = sorted([*found, *tried], key=lambda finding: finding.severity != "error")
    code = findings.show(found, options.json)
    if not options.fix and (sure := sum(map(_is_sure, found))):
        say(f"Add --fix to apply {count(sure, 'fix', 'fixes')}, with a backup.")
    return code


def _is_sure(finding: Finding) -> bool:
    return bool(finding.fixes) and finding.fixes[0].sure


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
        return _is_sure(finding) and _identity(finding) not in self._tried

    def planned(self, finding: Finding) -> Plan | None:
        """Prints the diff. None if the fix turns out to need the user's word."""
        self._tried.add(_identity(finding))
        fix = finding.fixes[0]
        try:
            plan = fix.plan("")
        except DeskError as error:
            say(f"Warning: “{fix.label}” was left out. {error.message}")
            return None
        if asks := [ask.message for ask in plan.asks if ask.kind != "caveat"]:
            say(f"Warning: “{fix.label}” was left out, since it needs your word in the window. {asks[0]}")
            return None
        for ask in plan.asks:
            say(f"Warning: {ask.message}")
        if diff := plan.diff:
            self._show(diff)
        return plan

    def fix(self, found: list[Finding], once: Sequence[Finding] = ()) -> list[Finding]:
        """One after another, since each may bring the next to light. Returns what is left."""
        with ExitStack() as reopening:
            while finding := next(filter(self.is_new, found), None):
                if plan := self.planned(finding):
                    if self._options.restart_host:
                        self._close_hosts(plan, reopening)
                    say(self._desk.hosts.apply(plan).message)
                # What a test has found is stale after one fix.
                found = self.examine() if plan or finding in once else found
        return found

    def test(self, known: list[Finding]) -> list[Finding]:
        """What starting the server adds to the findings that are `known`."""
        import asyncio

        from mcp_desk.doctor.trial.surroundings import as_host_runs, surroundings
        from mcp_desk.hosts.diffs import secrets_in
        from mcp_desk.servers.commandline import join
        from mcp_desk.servers.secrets import secrets_of
        from mcp_desk.traffic.redact import Redactor

        # A project's file may be a stranger's, so its command runs only if the project is named.
        name, places = self._options.name, [each for each in self.places() if each.project in (None, self._project)]
        if not places:
            say("It was not started." if known else "It was not started. Name its project with --project DIR.")
            return []
        place = places[-1]
        raw = self._desk.hosts.files.read(place).raw[name]
        server = as_host_runs(place, name, raw, around := surroundings(place))
        redactor = Redactor(secrets_in(raw) | secrets_of(server, around.variables))
        words = [redactor.text(word) for word in (server.command or server.url, *server.args)]
        say(f"Testing “{name}” as {place.host.name}: {join(words, place.dirs.system)}")
        trial = asyncio.run(self._desk.doctor.trial(place, name))
        if trial.connected:
            say(f"It connected in {duration(trial.seconds)}, with {count(trial.tools, 'tool')}.")
        else:
            say(f"It did not connect, with the environment from {trial.surroundings.source}.")
        if trial.log_file and trial.log_lines:
            lines = indent("\n".join(trial.log_lines), "  ")
            say(f"From {place.host.name}’s log, {place.dirs.short(trial.log_file)}:\n{lines}")
        errors = [each for each in known if each.severity == "error" and each.place == place]
        if errors and not trial.connected:  # they are the cause, in the words of the file
            return []
        return [each for each in trial.findings if each.rule not in {error.rule for error in errors}]

    def _close_hosts(self, plan: Plan, reopening: ExitStack) -> None:
        """Once for all the fixes: an app that is opened between two would save over the second."""
        from mcp_desk.hosts.writer import running_apps

        for app in running_apps(plan):
            self._desk.hosts.check()  # an app may lose servers on its way out
            app.quit()
            reopening.callback(lambda app=app: say(app.open()))  # type: ignore[misc]


def _identity(finding: Finding) -> object:
    return finding.place, finding.server, finding.rule, finding.problem
