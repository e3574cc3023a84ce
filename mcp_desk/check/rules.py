"""Check's rules, one row of data each, and the tally that makes one finding of each rule that is broken."""

from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass

from mcp_desk.base.json_values import DEEPEST
from mcp_desk.base.wording import count, one_line
from mcp_desk.check.invisible import spelled_out
from mcp_desk.doctor.finding import Finding, Severity

_EXAMPLES = 5
_CLAUDE = ("claude-desktop", "claude-code")


@dataclass(frozen=True)
class Rule:
    severity: Severity
    problem: str
    """{tools} stands for the one tool's name, or for their number, as in “3 tools”."""
    remedy: str
    refused_by: tuple[str, ...] = ()
    """If only some hosts refuse it. It is then advice for a server that is registered only in others."""


_UNTIL_CALLED = " This goes once you have restarted the server and called the tool again."

RULES = {
    "incomplete-list": Rule(
        "error",
        "The list of tools is incomplete.",
        "Only the tools that arrived were checked, and none were compared or accepted.",
    ),
    "stray-stdout": Rule(
        "error",
        "The server printed text on stdout that is no message.",
        "Log to stderr. Stdout is for JSON-RPC only, and some hosts drop a server that prints anything else there.",
    ),
    "bad-message": Rule(
        "error",
        "The server sent a message that is not valid JSON-RPC.",
        'Send UTF-8 JSON with "jsonrpc": "2.0", and in a reply either a result object or an error object.',
    ),
    "reply-to-nothing": Rule(
        "error",
        "The server sent a reply that no request was waiting for.",
        "Answer each request once, with its id unchanged in value and type, and never answer a notification.",
    ),
    "output-mismatch": Rule(
        "error",
        "The results of {tools} do not fit their outputSchema.",
        "Return structuredContent that fits it, or mend the schema. Hosts built on the official SDKs fail the call."
        + _UNTIL_CALLED,
    ),
    "malformed-tool": Rule(
        "error",
        "The definition of {tools} is malformed.",
        "Mend these members. Hosts built on the official SDKs reject the whole list over one such tool.",
    ),
    "input-schema": Rule(
        "error",
        "The inputSchema of {tools} is missing, or is not of type object.",
        'Give each {"type": "object"} at least. Hosts built on the official SDKs reject the whole list otherwise.',
    ),
    "invalid-schema": Rule(
        "error",
        "A schema of {tools} is not valid JSON Schema.",
        "Mend these keywords. Without $schema, a schema is read as JSON Schema 2020-12.",
    ),
    "dangling-ref": Rule(
        "error",
        "A $ref leads nowhere in {tools}.",
        "Put what it refers to under $defs at the root of the same schema. Hosts fetch no other document.",
    ),
    "impossible-field": Rule(
        "error",
        "A field is both required and forbidden in {tools}.",
        "Add it to properties or take it out of required: additionalProperties is false.",
    ),
    "duplicate-name": Rule(
        "error",
        "Several tools have the same name.",
        "Give each its own. A call can reach only one of them.",
    ),
    "name-characters": Rule(
        "error",
        "Claude Desktop refuses the characters in the name of {tools}.",
        "Use only ASCII letters, digits, _ and -.",
        ("claude-desktop",),
    ),
    "name-length": Rule(
        "error",
        "Claude Desktop refuses the name of {tools} as too long.",
        "Keep a name within 64 characters, with room for the server's name, which other hosts put before it.",
        ("claude-desktop",),
    ),
    "field-name": Rule(
        "error",
        "Claude Desktop and Claude Code refuse the name of a field in {tools}.",
        "Use at most 64 ASCII letters, digits, _, . and -.",
        _CLAUDE,
    ),
    "root-union": Rule(
        "error",
        "Claude Desktop refuses anyOf, oneOf or allOf at the root of an inputSchema, as in {tools}.",
        "Make a tool of each alternative, or move the union into a field. Claude Code flattens or skips such a tool.",
        _CLAUDE,
    ),
    "array-without-items": Rule(
        "error",
        "VS Code refuses an array without items, as in {tools}.",
        'Say what the array holds. "items": {} allows anything.',
        ("vscode",),
    ),
    "invalid-header": Rule(
        "error",
        "Over HTTP, hosts must hide {tools} for an invalid x-mcp-header.",
        "Put a header name that is used once on a string, integer or boolean field.",
    ),
    "invisible-characters": Rule(
        "advice",
        "A model is given characters that a person cannot see, in {tools}.",
        "Remove them. If the server is not yours, read what they spell before you trust it.",
    ),
    "prefixed-name-length": Rule(
        "advice",
        "With the server's name before it, the name of {tools} may be too long.",
        "Shorten the tool's name, or register the server under a shorter one.",
    ),
    "unknown-required": Rule(
        "advice",
        "A required field is not among the properties in {tools}.",
        "Describe it in properties, or take it out of required. Gemini models refuse such a tool.",
    ),
    "secret-default": Rule(
        "advice",
        "A secret is the default of a field in {tools}.",
        "Every host and model is given it. Leave the default out, and read the secret inside the tool.",
    ),
    "invalid-default": Rule(
        "advice",
        "A default does not fit its own schema in {tools}.",
        "Leave the default out, or let the schema allow it. A model that sends it back is refused.",
    ),
    "output-not-object": Rule(
        "advice",
        "The outputSchema of {tools} is not of type object.",
        "Wrap the result in an object. Hosts that predate MCP 2026-07-28 may reject the whole list otherwise.",
    ),
    "unknown-dialect": Rule(
        "advice",
        "The $schema of {tools} is no known dialect, so its keywords were not checked.",
        "Leave $schema out to use JSON Schema 2020-12, which every host must support.",
    ),
    "unflagged-failure": Rule(
        "advice",
        "A result of {tools} reads as a failure, but lacks isError.",
        'Set "isError": true in the result, so that the host and the model know that the call failed.' + _UNTIL_CALLED,
    ),
    "mode-switch": Rule(
        "advice",
        "One field chooses among several jobs in {tools}.",
        "Make a tool of each job, so that its schema can say which fields the job needs.",
    ),
    "no-description": Rule(
        "advice",
        "A model is told nothing about {tools}.",
        "Say what each does and when to use it. A model chooses tools by their descriptions.",
    ),
    "no-field-description": Rule(
        "advice",
        "Some fields of {tools} have no description.",
        "Say what each holds, with its unit or an example where the name leaves doubt.",
    ),
    "long-description": Rule(
        "advice",
        "Claude Code cuts the description of {tools} short.",
        "Keep it within 2,048 characters, and put what matters most first.",
    ),
    "mixed-tool-names": Rule("advice", "Tool names are in more than one style.", "Use one style for all of them."),
    "mixed-field-names": Rule("advice", "Field names are in more than one style.", "Use one style for all of them."),
    "variable-style": Rule(
        "advice",
        "Environment variables are not in upper case with a prefix.",
        "If the server is yours, name them like ACME_API_KEY, so that they cannot clash with another program's.",
    ),
    "too-deep": Rule(
        "advice",
        f"The definition of {{tools}} is nested more than {DEEPEST} levels deep, so its schemas were not checked.",
        "Flatten it, or use $ref. Many JSON parsers stop at such a depth.",
    ),
    "defaults-unchecked": Rule(
        "advice",
        "There was no time to check every default of {tools}.",
        "Look for a pattern or a tangle of $refs that is slow to match. It may slow a host too.",
    ),
}


class Tally:
    def __init__(self) -> None:
        self._tools: dict[str, dict[str, None]] = defaultdict(dict)
        self._lines: dict[str, dict[str, None]] = defaultdict(dict)
        self._unshown: dict[str, int] = defaultdict(int)

    def note(self, rule: str, tool: str, seen: str | Callable[[], str] = "") -> None:
        """`tool` is empty for the server as a whole. Words that take time are given as a function: few are shown."""
        tools, lines = self._tools[rule], self._lines[rule]
        if tool:
            tools[tool] = None
        if len(lines) < _EXAMPLES:
            lines[": ".join(filter(None, (one_line(tool, 80), seen() if callable(seen) else seen)))] = None
        else:
            self._unshown[rule] += 1

    def findings(self, server: str, hosts: Collection[str], harmless: Collection[str]) -> list[Finding]:
        """Errors first. `hosts` are ids, and `harmless` the rules that are no error for this server."""
        found = []
        for name, rule in RULES.items():
            if name not in self._lines:
                continue
            tools, more = tuple(self._tools[name]), self._unshown[name]
            elsewhere = hosts and rule.refused_by and not any(host in hosts for host in rule.refused_by)
            severity: Severity = "advice" if elsewhere or name in harmless else rule.severity
            evidence = spelled_out("\n".join([*self._lines[name], *[f"and {more:,} more"] * bool(more)]))
            which = f"“{spelled_out(one_line(tools[0], 40))}”" if len(tools) == 1 else count(len(tools), "tool")
            problem = rule.problem.format(tools=which)
            found.append(Finding(name, severity, problem, evidence, rule.remedy, server, tools=tools))
        return sorted(found, key=lambda finding: finding.severity != "error")
