"""Will a model use the tools well."""

import re
from collections import Counter
from collections.abc import Iterable

from mcp_desk.base.exact_json import JsonObject
from mcp_desk.base.json_values import object_at, text_at
from mcp_desk.base.wording import count, one_line, some_of
from mcp_desk.check.rules import Tally
from mcp_desk.check.tools import UNIONS, required_by
from mcp_desk.forms.turns import in_turns

_LONGEST_DESCRIPTION = 2048
_SWITCHES = ("action", "operation", "op", "mode", "method", "command", "cmd", "subcommand")
_FEWEST_JOBS, _FEWEST_OPTIONAL = 3, 4
_STYLES = {
    "snake_case": re.compile(r"[a-z0-9]+(?:_+[a-z0-9]+)+"),
    "kebab-case": re.compile(r"[a-z0-9]+(?:-+[a-z0-9]+)+"),
    "camelCase": re.compile(r"[a-z][a-z0-9]*[A-Z][A-Za-z0-9]*"),
    "PascalCase": re.compile(r"[A-Z]+[a-z][A-Za-z0-9]*"),
}
_OTHERS_VARIABLES = re.compile(
    r"PATH|PATHEXT|HOME|USER|USERNAME|USERPROFILE|LOGNAME|SHELL|TERM|LANG|TZ|TE?MP|TMPDIR|DISPLAY|(LOCAL)?APPDATA|CI"
    r"|SYSTEM(ROOT|DRIVE)|PROGRAM(FILES|DATA).*|COMSPEC|WINDIR|DEBUG|PYTHON\w+|GO[A-Z]+|KUBECONFIG|PG[A-Z]+"
    r"|NPM_CONFIG_.+|\w+_PROXY|\w+__\w+",
    re.IGNORECASE,
)
_PREFIXED = re.compile(r"(?!(API|ACCESS|AUTH|BASE|SECRET|CLIENT)_[A-Z]+$)[A-Z][A-Z0-9]*_[A-Z0-9_]+")


def advise(tally: Tally, name: str, tool: JsonObject) -> None:
    description, schema = text_at(tool, "description"), object_at(tool, "inputSchema")
    if not description.strip():
        tally.note("no-description", name)
    elif len(description) > _LONGEST_DESCRIPTION:
        tally.note("long-description", name, count(len(description), "character"))
    fields, required = object_at(schema, "properties"), required_by(schema)
    if bare := [key for key, field in fields.items() if not _described(field, schema)]:
        tally.note("no-field-description", name, _some(bare))
    optional = len(fields.keys() - required.keys())
    for switch in _SWITCHES:
        jobs = _resolved(fields[switch], schema).get("enum") if switch in fields and switch in required else None
        if isinstance(jobs, list) and len(jobs) >= _FEWEST_JOBS and optional >= _FEWEST_OPTIONAL:
            tally.note("mode-switch", name, f"“{switch}” has {len(jobs):,} values, beside {optional:,} optional fields")


def advise_on_styles(tally: Tally, rule: str, names: dict[str, list[str]]) -> None:
    """`names` are by tool. A name of one word fits any style."""
    distinct = dict.fromkeys(name for own in names.values() for name in own)
    styles = {name: style for name in in_turns(distinct) if (style := _style(name))}
    if len(counts := Counter(styles.values())) < 2:
        return
    usual = counts.most_common(1)[0][0]
    tally.note(rule, "", f"Most are in {usual}, but not these:")
    for tool, own in names.items():
        if odd := [name for name in own if styles.get(name, usual) != usual]:
            tally.note(rule, tool, "" if odd == [tool] else _some(odd))


def advise_on_variables(tally: Tally, names: Iterable[str]) -> None:
    if odd := [name for name in names if not (_PREFIXED.fullmatch(name) or _OTHERS_VARIABLES.fullmatch(name))]:
        tally.note("variable-style", "", _some(odd))


def _style(name: str) -> str:
    return next((style for style, pattern in _STYLES.items() if pattern.fullmatch(name[:128])), "")


def _described(field: object, root: JsonObject) -> bool:
    if not isinstance(field, dict):
        return field is False
    if text_at(field, "description").strip() or "const" in field:
        return True
    branches = [each for union in UNIONS if isinstance(field.get(union), list) for each in field[union]]
    return any(text_at(_resolved(each, root), "description") for each in (field, field.get("items"), *branches))


def _resolved(field: object, root: JsonObject) -> JsonObject:
    """With the definition that it refers to, as generators write it."""
    if not isinstance(field, dict):
        return {}
    holder, _, name = text_at(field, "$ref").removeprefix("#/").partition("/")
    return object_at(object_at(root, holder), name) | field


def _some(names: list[str]) -> str:
    return some_of([one_line(name, 40) for name in names], 4)
