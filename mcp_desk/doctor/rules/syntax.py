"""A file that its host cannot read."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

from mcp_desk.base import exact_json
from mcp_desk.base.exact_json import Json, JsonObject
from mcp_desk.base.patterns import lazy_regex
from mcp_desk.doctor.cases import FileCase
from mcp_desk.doctor.finding import Finding, Fix
from mcp_desk.hosts.changes.plan import Draft, Plan, where
from mcp_desk.hosts.config import Config
from mcp_desk.hosts.entries.diffs import secrets_in
from mcp_desk.hosts.formats.editor import RepeatedKey
from mcp_desk.hosts.formats.json_editor import JsonEditor
from mcp_desk.hosts.formats.json_text import JsonText
from mcp_desk.servers.secrets import in_setting
from mcp_desk.traffic.redact import MASK, Redactor
lazy from mcp_desk.hosts.changes.mending import objection_to

_LARGEST_GUESSED_AT = 2**20
_WINDOWS_PATH = lazy_regex(r'"(?:[\w-]+=)?[A-Za-z]:\\[^"\n]*"')
_KEY_LIKE = lazy_regex(r"(?=[\w+=-]*\d)[\w+=-]{16,}")


def unreadable(case: FileCase) -> Iterator[Finding]:
    if not (fault := case.config.fault):
        return
    problem = f"The file {fault.what}."
    if case.config.content is None:
        yield case.finding("unreadable-file", "error", problem, "", fault.fix)
        return
    fixes = []
    if guess := _mended(case.config):
        label, text, sure = guess
        verb, rest = label.split(" ", 1)
        done = f"{verb.removesuffix('e')}ed {rest} in"
        fixes.append(_mending(case, label, text, lambda: case.hosts.mend.rewrite(case.config, text, done), sure=sure))
    if isinstance(flaw := fault.flaw, RepeatedKey):
        matters = flaw.key in (*case.place.servers_at, *case.config.raw)
        remedy = f"{case.host.name} sees only the last. Keep one, or merge the two."
        yield case.finding("repeated-key", "error" if matters else "advice", problem, _lines(case), remedy, *fixes)
    else:
        remedy = "Mend that line." if flaw else fault.fix
        yield case.finding("syntax", "error", problem, _lines(case), remedy + _danger(case), *fixes)


def refused(case: FileCase) -> Iterator[Finding]:
    config, host = case.config, case.host.name
    if config.fault or not config.hazard:
        return
    if config.extra:
        rule, evidence = "syntax", _lines(case)
        problem = f"{host} cannot read the file: it has {config.extra.cause} at {config.extra.where}."
        label = "Remove comments and trailing commas" if case.host.strict else "Remove trailing commas"
    else:
        rule, label = "byte-order-mark", "Remove the mark"
        problem = f"{host} cannot read the file: it starts with a byte order mark."
        evidence = "Its first bytes are EF BB BF, as Notepad and Windows PowerShell may save them."
    fix = _mending(case, label, config.repaired, lambda: case.hosts.mend.repair(case.place))
    yield case.finding(rule, "error", problem, evidence, f"{label}.{_danger(case)}", fix)


def _mending(case: FileCase, label: str, text: str, usual: Callable[[], Plan], *, sure: bool = True) -> Fix:
    """A host that could not read its file may empty it as it quits for this very fix. Then the servers go back in."""

    def plan() -> Plan:
        now, meant = case.hosts.files.read(case.place), Config.of(case.place, text.encode())
        if not (case.host.wipes and meant.raw) or now.fault or now.raw:
            return replace(usual(), again=plan)
        made, draft = Plan(plan, f"Put the servers back in {where([case.place])}, which had been emptied."), Draft(now)
        for name, raw in meant.raw.items():
            draft.put(name, raw)
        draft.finish(made)
        return made

    return Fix(label, lambda _: plan(), sure=sure)


def _danger(case: FileCase) -> str:
    return f" Do so before {case.host.name} starts: it may save an empty file over this one." if case.host.wipes else ""


def _lines(case: FileCase) -> str:
    """The line of the error, and the one before. Nothing marks a broken file's secrets, so more is masked."""
    if not (position := case.config.position):
        return ""
    number, text = position[0], (case.config.content or b"").decode("utf-8-sig", errors="replace")
    near = [line.rstrip()[:2000] for line in text.split("\n")[max(number - 4, 0) : number]]
    words = re.findall(r'[^\s"\'“”,:=\[\]{}]+', "\n".join(near))
    redactor = Redactor({*secrets_in(words), *(each for line in near for each in in_setting("", line))})
    shown = [_KEY_LIKE.sub(MASK, redactor.text(line))[:160] for line in near[-2:]]
    return "\n".join(f"{at:>4} | {line}" for at, line in enumerate(shown, number + 1 - len(shown)))


def _mended(config: Config) -> tuple[str, str, bool] | None:
    """A label, a text that the host can read, and whether that is surely what was meant."""
    content = config.content or b""
    for label, text, sure in _guesses(config, config.decoded) if len(content) < _LARGEST_GUESSED_AT else ():
        after = Config.of(config.place, text.encode(errors="surrogatepass"))
        if not after.fault and not objection_to(after := Config.of(config.place, after.repaired.encode()), config):
            return label, after.text, sure
    return None


def _guesses(config: Config, text: str | None) -> Iterator[tuple[str, str, bool]]:
    """Each label starts with a regular verb, whose past tense starts the summary."""
    if text is None:
        with suppress(UnicodeError):  # what ">" saves in Windows PowerShell
            if config.content and config.content.startswith(b"\xff\xfe"):
                yield "Save the file as UTF-8", config.content.decode("utf-16"), True
        return
    yield "Double the backslashes", _WINDOWS_PATH.sub(lambda path: re.sub(r"\\\\?", r"\\\\", path[0]), text), True
    yield "Remove the code fence", re.sub(r"(?m)^```\w*\r?\n?", "", text), True
    yield "Use plain quotes and spaces", re.sub("[“”]", '"', text).replace("\xa0", " ").replace("\u200b", ""), True
    if not isinstance(config.place.host.editor, JsonEditor):
        return
    plain = JsonText.of(text).plain
    ends = [found.end() for found in re.finditer(r'["\]}\del](?=\s*\n\s*["{])', plain)]
    yield "Add the missing comma", ",".join(text[a:b] for a, b in zip([0, *ends], [*ends, None], strict=True)), True
    if plain.lstrip().startswith('"'):  # a README often shows only the inside
        yield "Add the outer brackets", f"{{\n{text.rstrip()}\n}}\n", True
    yield "Close the last bracket", f"{text.rstrip()}\n}}\n", False
    with suppress(ValueError, RecursionError):
        if plain == text:  # saving it anew would lose comments
            both = json.loads("[" + re.sub(r"(?m)^\}[,\s]*\{", "},{", text) + "]", object_pairs_hook=_merged)
            whole = _merged([("", each) for each in both])[""]
            yield "Merge the two", exact_json.dumps(whole, indent=2) + "\n", False


def _merged(pairs: list[tuple[str, Json]]) -> JsonObject:
    """Raises `ValueError` where two values of one key differ, since one of them would be lost."""
    whole: JsonObject = {}
    for key, value in pairs:
        if isinstance(old := whole.setdefault(key, value), dict) and isinstance(value, dict) and old is not value:
            whole[key] = _merged([*old.items(), *value.items()])
        elif old != value:
            raise ValueError(key)
    return whole
