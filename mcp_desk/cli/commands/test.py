import asyncio
import os
import signal
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

lazy from mcp_desk.base.errors import DeskError, ServerError, UsageError
lazy from mcp_desk.base.files import write_whole
lazy from mcp_desk.base.wording import duration, one_line
lazy from mcp_desk.cli.common.running import cancel_on_signals
lazy from mcp_desk.cli.common.target import choice_arguments, typed_server
lazy from mcp_desk.cli.output import discard_output, say, show, show_json
lazy from mcp_desk.client.connection import Connection
lazy from mcp_desk.desk import Desk
lazy from mcp_desk.forms.validate import did_you_mean
lazy from mcp_desk.servers.commandline import join
lazy from mcp_desk.servers.launch import with_env_file
lazy from mcp_desk.servers.secrets import SHORTEST
lazy from mcp_desk.suites import reports, running
lazy from mcp_desk.suites.file import SuiteFile, read_file
lazy from mcp_desk.suites.running import Status, Verdict, tally, unset
lazy from mcp_desk.suites.variables import known_to


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", metavar="FILE", nargs="+", type=Path, help="as the Tests tab exports it")
    parser.add_argument("--only", metavar="NAME", action="append", help="run just this test; repeatable")
    parser.add_argument("--junit", metavar="FILE", type=Path, help="also write the verdicts as JUnit XML")
    parser.add_argument("--json", action="store_true", help="print the verdicts as JSON")
    choice_arguments(parser)
    parser.epilog = "--server, --url or a trailing -- COMMAND ARG... takes the place of the server in the files."


def run(desk: Desk, options: Namespace) -> int:
    files = _planned(desk, options)
    report: list[tuple[str, list[Verdict]]] = [(str(file.path), []) for file in files]
    interrupted = 0
    try:
        asyncio.run(_run_all(desk, files, [verdicts for _, verdicts in report], quiet=options.json))
    except (asyncio.CancelledError, KeyboardInterrupt) as cause:
        interrupted = 128 + (signal.SIGINT if isinstance(cause, KeyboardInterrupt) else signal.SIGTERM)
    for file, (_, verdicts) in zip(files, report, strict=True):
        stopped = DeskError("The run was interrupted before this test ended.")
        verdicts += (Verdict(saved, Status.FAILED, problem=stopped) for saved in file.calls[len(verdicts) :])
    every = [verdict for _, verdicts in report for verdict in verdicts]
    statuses = {verdict.status for verdict in every}
    try:
        if options.junit:
            is_new = not options.junit.exists()
            write_whole(options.junit, reports.as_junit(report))
            if is_new:
                options.junit.chmod(0o644)  # CI may collect it as another user
    finally:
        _tell(partial(show_json, reports.as_json(report)) if options.json else partial(show, tally(every)))
    return interrupted or (ServerError.exit_code if Status.LOST in statuses else int(Status.FAILED in statuses))


def _planned(desk: Desk, options: Namespace) -> list[SuiteFile]:
    """Each with the server and the tests to run. Every mistake is found before anything starts."""
    files = [read_file(path, desk.dirs) for path in options.files]
    if empty := next((file for file in files if not file.calls), None):
        raise UsageError(f"{empty.path} has no tests, so nothing could pass. Save a call as a test, and export again.")
    if options.junit and any(os.path.realpath(options.junit) == os.path.realpath(file.path) for file in files):
        raise UsageError(f"--junit would overwrite the test file {options.junit}. Give the report another name.")
    names = {call.name for file in files for call in file.calls}
    if (unknown := next((name for name in options.only or () if name not in names), None)) is not None:
        raise UsageError(f"No test is named “{unknown}”{did_you_mean(unknown, names) or '.'}")
    if sum(each not in (None, []) for each in (options.server, options.url, options.command)) > 1:
        raise UsageError("Give only one of --server NAME, --url URL and -- COMMAND ARG...")
    if server := typed_server(options) or (options.server is not None and desk.server(options.server)):
        files = [replace(file, server=server, needs=[]) for file in files]
    planned = []
    for file in files:
        if calls := [call for call in file.calls if not options.only or call.name in options.only]:
            if file.server is None:
                raise UsageError(
                    f'{file.path} has no "server". Give --server NAME or --url URL, or end with -- COMMAND.'
                )
            planned.append(replace(file, calls=calls))
            _check_variables(desk, planned[-1])
    return planned


def _check_variables(desk: Desk, file: SuiteFile) -> None:
    assert file.server
    known = with_env_file(file.server, desk.dirs).env
    for_calls = {**known, **file.server.env}
    missing = [name for name in file.needs if not known.get(name)]
    missing += (name for call in file.calls for name in call.missing(for_calls))
    if missing := list(dict.fromkeys(missing)):
        advice = "Set them" if len(missing) > 1 else "Set it"
        raise UsageError(f"{unset(missing)} empty or not set, so {file.path} was not run. {advice} in the environment.")


async def _run_all(desk: Desk, files: Sequence[SuiteFile], found: Sequence[list[Verdict]], *, quiet: bool) -> None:
    cancel_on_signals()
    for file, verdicts in zip(files, found, strict=True):
        connection = _connection(desk, file)
        try:
            async for verdict in running.run(connection, file.calls, partial(known_to, connection, desk.dirs.env, {})):
                repeated = bool(verdicts and verdict.problem and verdict.problem is verdicts[-1].problem)
                verdicts.append(verdict)
                if not quiet:
                    _tell(partial(_show_verdict, verdict, explain=not repeated))
        finally:
            await connection.stop()


def _connection(desk: Desk, file: SuiteFile) -> Connection:
    """Not the desk's own kind, whose calls would push the user's out of the history."""
    server = file.server
    assert server
    connection = Connection(server, desk.dirs, desk.traffic)
    connection.declares_roots = bool(server.options.roots)
    secret = [name for name in file.needs if f"${{{name}}}" not in server.command]
    connection.redactor.add(value for name in secret if len(value := desk.dirs.env.get(name, "")) >= SHORTEST)
    if connection.sign_in:
        connection.sign_in.interactive = False

    def decline() -> None:
        for question in connection.questions.open:
            if not question.answer.done():
                say(f"Declined a question, since tests run unattended. {question.message}")
                question.decline()

    connection.questions.changed.listen(decline)
    words = [connection.redactor.text(word) for word in (server.url or server.command, *server.args)]
    where = f" in {server.cwd}" if server.cwd else ""
    say(
        f"{file.path}: "
        + (f"connecting to {words[0]}" if server.remote else f"starting {join(words, desk.dirs.system)}{where}")
    )
    return connection


def _show_verdict(verdict: Verdict, *, explain: bool) -> None:
    word = {"PASSED": "pass", "FAILED": "FAIL", "LOST": "ERROR"}[verdict.status.name]
    show(f"{word:5}  {one_line(verdict.saved.name)}" + (f"  ({duration(verdict.seconds)})" if verdict.call else ""))
    for line in verdict.explanation.splitlines() if explain else ():
        show(f"       {line}")


def _tell(put_out: Callable[[], None]) -> None:
    """At once, for CI's log. A reader that has gone, as with `| head`, must not turn a failure into exit code 0."""
    try:
        put_out()
        sys.stdout.flush()
    except BrokenPipeError:
        discard_output()
