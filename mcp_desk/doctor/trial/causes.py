"""Why an attempt failed: a table of recognisers, of which the first to speak names the cause."""

import math
import re
from collections.abc import Callable
from functools import partial

from mcp_desk.base.wording import duration
from mcp_desk.doctor import fixes
from mcp_desk.doctor.finding import Finding, Fix
from mcp_desk.doctor.trial import programs, settings
from mcp_desk.doctor.trial.attempt import Attempt
from mcp_desk.hosts.entries.dialect import texts
from mcp_desk.hosts.entries.words import lacks_stdin, with_stdin
from mcp_desk.servers.blanks import is_secret_name
from mcp_desk.servers.placeholders import PLACEHOLDER
from mcp_desk.servers.server import FIRST_STATELESS

Recogniser = Callable[[Attempt], Finding | None]

_OVER_HTTP = re.compile(r"(?i)(--?transport=)?(sse|http|streamable[-_]?http)")


def findings(attempt: Attempt) -> list[Finding]:
    if not attempt.error:
        return [finding for recognise in _FLAWS if (finding := recognise(attempt))]
    table = _REMOTE if attempt.entry.remote else _LOCAL
    return [next(filter(None, (recognise(attempt) for recognise in table)), None) or _unknown(attempt)]


def _says(pattern: str, rule: str, problem: str, remedy: str, attempt: Attempt) -> Finding | None:
    return Finding(rule, "error", problem, attempt.tail, remedy) if re.search(pattern, attempt.said) else None


def _serves_http(attempt: Attempt) -> Finding | None:
    if not attempt.serves_at:
        return None

    def over_stdio(was: list[str]) -> list[str]:
        return [(found[1] or "") + "stdio" if (found := _OVER_HTTP.fullmatch(word)) else word for word in was]

    chosen = any(map(_OVER_HTTP.fullmatch, attempt.server.args))
    return Finding(
        "http-not-stdio",
        "error",
        f"It serves HTTP, but {attempt.host} waits for it on stdio.",
        f"It answered at {attempt.serves_at}\n{attempt.tail}".strip(),
        "Start it with its stdio transport, or run it yourself and register its address.",
        fixes=(attempt.words_fix("Ask it for stdio", over_stdio),) if chosen else (),
    )


def _code_page(attempt: Attempt) -> Finding | None:
    crashed = re.search(r"Unicode(En|De)codeError: '(charmap|cp\d+|gbk|ascii|mbcs)'", attempt.stderr)
    if not (attempt.garbled or (crashed and attempt.error)):
        return None
    change = partial(fixes.with_variable, place=attempt.place, variable="PYTHONUTF8", value="1")
    may_help = (crashed or re.search(r"\b(py|python[\d.]*|uvx?|pipx)\b", attempt.program.lower())) and (
        attempt.env.get("PYTHONUTF8") != "1"
    )
    return Finding(
        "code-page",
        "error",
        "It uses the system’s code page for text, and MCP needs UTF-8.",
        attempt.garbled or attempt.tail,
        "Set PYTHONUTF8=1 for it." if may_help else "Have it write UTF-8.",
        fixes=(attempt.fix("Set PYTHONUTF8", "Set PYTHONUTF8", change),) if may_help else (),
    )


def _prints(attempt: Attempt) -> Finding | None:
    if not attempt.printed:
        return None
    return Finding(
        "stdout-text",
        "error",
        "It prints text on stdout, which is for messages only. Hosts show errors for that, or give up on it.",
        "\n".join(attempt.printed),
        "Have it log to stderr: console.error in JavaScript, print(..., file=sys.stderr) in Python.",
    )


def _slow(attempt: Attempt) -> Finding | None:
    limit, habits = attempt.entry.options.start_limit, attempt.place.host.habits
    if attempt.seconds <= limit:
        return None
    enough, offered = max(60, math.ceil(attempt.seconds * 2)), tuple[Fix, ...]()
    remedy = "If it was being downloaded, test again. If not, have it answer first and do its slow work afterwards."
    if habits.limit_keys:
        key, per_second = habits.limit_keys[0]
        remedy = f"Raise “{key}” in the entry."
        offered = (attempt.fix(f"Wait {enough} s", "Raised the limit", lambda raw: raw | {key: enough * per_second}),)
    elif habits.limit_variable:
        remedy += f" Or start {attempt.host} with {habits.limit_variable}={enough * 1000}."
    known = habits.limit_known or limit != attempt.around.start_limit  # the second: the entry sets its own
    waits = f"{attempt.host} {'waits' if known else 'may wait'} only {duration(limit)}"
    problem = f"It took {duration(attempt.seconds)} to answer, and {waits}."
    return Finding("slow-start", "error" if known else "advice", problem, attempt.tail, remedy, fixes=offered)


def _newest_only(attempt: Attempt) -> Finding | None:
    if attempt.version < FIRST_STATELESS or (speaks := attempt.place.host.habits.stateless):
        return None
    return Finding(
        "revision",
        "advice" if speaks is None else "error",
        f"It speaks only MCP {attempt.version}, which {attempt.host} {'may' if speaks is None else 'does'} not.",
        "It refused “initialize”, and answered “server/discover”.",
        f"Update {attempt.host}, or use a build of the server that also takes the handshake.",
    )


def _no_tools(attempt: Attempt) -> Finding | None:
    if not attempt.tools_problem:
        return None
    evidence, remedy = f"{attempt.tools_problem}\n{attempt.tail}".strip(), "Its reply is in the traffic log."
    problem = f"It connects, but fails to list {'some of ' * bool(attempt.tools)}its tools."
    return Finding("tools-not-listed", "error", problem, evidence, remedy)


def _silent(attempt: Attempt) -> Finding | None:
    if not attempt.timed_out:
        return None
    remedy = "Check that the command starts an MCP server on stdio, and that it waits for no input or sign-in."
    return Finding("no-answer", "error", f"It did not answer in {duration(attempt.seconds)}.", attempt.tail, remedy)


def _no_stdin(attempt: Attempt) -> Finding | None:
    if "code 0" not in attempt.error or not lacks_stdin(attempt.program, attempt.server.args):
        return None
    problem = "Its container gets no stdin, so it exits at once."
    offered = (attempt.words_fix("Add -i", with_stdin),)
    return Finding("docker-no-stdin", "error", problem, attempt.tail, "Add -i after “run”.", fixes=offered)


def _exits_silently(attempt: Attempt) -> Finding | None:
    if attempt.said or not (ending := re.search(r"exited with code \w+", attempt.error)):
        return None
    remedy = "Check that the command runs the server, and does not only define it, as a script without its run() does."
    return Finding("silent-exit", "error", f"It {ending[0]}, without a word.", attempt.program, remedy)


def _unfilled(attempt: Attempt) -> Finding | None:
    if not (left := PLACEHOLDER.search("\n".join(texts(attempt.server)))):
        return None
    remedy = f"Set {left['name']} where {attempt.host} starts and spell it as {attempt.host} does, or write its value."
    return Finding("missing-variable", "error", f"{attempt.host} does not fill in {left[0]}.", attempt.error, remedy)


def _denied(attempt: Attempt) -> Finding | None:
    if attempt.status not in (401, 403):
        return None
    server, evidence = attempt.server, f"{attempt.error}\n{attempt.tail}".strip()
    if attempt.status == 401 and not any(map(_is_credential, server.headers)):
        remedy = f"Sign in from {attempt.host}, if you have not. A server that takes an API key needs it as a header."
        return Finding("sign-in", "advice", f"It answers, and needs {attempt.host}’s own sign-in.", evidence, remedy)
    remedy = "Check the key or token in its headers, and what that is allowed to do."
    return Finding("refused", "error", f"The server refuses access (HTTP {attempt.status}).", evidence, remedy)


def _is_credential(header: str) -> bool:
    return header.lower() == "authorization" or is_secret_name(header)


def _unknown(attempt: Attempt) -> Finding:
    remedy = "The cause is none that MCP Desk knows. The server’s last words may tell." if attempt.tail else ""
    if attempt.entry.remote:
        return Finding("unreachable", "error", attempt.error, attempt.tail, "Check the address, and that it is up.")
    return Finding("start-failed", "error", attempt.error, attempt.tail, remedy)


_LOCAL: tuple[Recogniser, ...] = (
    settings.only_the_host_knows,
    programs.not_found,
    programs.windows_line_end,
    _serves_http,
    programs.helper_not_found,
    partial(
        _says,
        r"(?i)(cannot|failed to) connect to the docker|docker daemon (is not )?running|error during connect",
        "docker-not-running",
        "Docker is not running.",
        "Start Docker, and have it start when you log in.",
    ),
    partial(
        _says,
        r"npm (ERR!|error) (code E404|404)|ERR_PNPM_FETCH_404|was not found in the package registry",
        "no-such-package",
        "The registry has no package of this name.",
        "Check its spelling. A private package needs your registry and token in a file, such as ~/.npmrc.",
    ),
    partial(
        _says,
        r"npm (ERR!|error) code (ENOTFOUND|EAI_AGAIN|ETIMEDOUT|ENETUNREACH)|(?i:cause(d by)?): Failed to fetch:",
        "no-download",
        "Its package could not be downloaded.",
        "Check the network. A host may lack your shell’s proxy and registry variables: set them in the entry.",
    ),
    settings.missing_argument_file,
    programs.python_module,
    programs.node_module,
    settings.missing_variable,
    programs.old_node,
    programs.old_python,
    _code_page,
    settings.wrong_folder,
    _silent,
    _no_stdin,
    _exits_silently,
)
_REMOTE: tuple[Recogniser, ...] = (settings.only_the_host_knows, _unfilled, _denied)
_FLAWS: tuple[Recogniser, ...] = (_slow, _no_tools, _code_page, _prints, _newest_only)
"""Of a server that has connected."""
