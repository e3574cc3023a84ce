"""Values that reach a server as something other than was meant: blanks from a README, and variables left unfilled."""

import re
from collections.abc import Callable, Iterator

from mcp_desk.base import exact_json
from mcp_desk.base.exact_json import JsonObject
from mcp_desk.base.patterns import lazy_regex
from mcp_desk.doctor import fixes
from mcp_desk.doctor.cases import Case
from mcp_desk.doctor.finding import Finding, Fix, Severity
from mcp_desk.hosts.changes.plan import Plan
from mcp_desk.servers.blanks import blank_in, is_secret_name
from mcp_desk.servers.runtimes import stem
from mcp_desk.servers.secrets import looks_secret

_VARIABLE = lazy_regex(
    r"\$\{(?:env:)?(?P<braced>[A-Za-z_]\w*)(?P<default>:-[^}]*)?\}|(?<!\$)\{env:(?P<opencode>\w+)\}|\$\{input:[^}]*\}"
    # Without braces, only where it cannot be a piece of a password or an address.
    r"|(?:^|(?<=[=:])|(?<=Bearer ))\$(?P<bare>[A-Z][A-Z0-9_]+)(?=$|[/:])|^%(?P<percent>[A-Za-z_]{3,})%",
    re.ASCII,
)
_EXPAND_BY_THEMSELVES = lazy_regex(r"(ba|z|da|fi)?sh|cmd|powershell|pwsh|wsl|ssh|mcp-remote(@.*)?")
_FOLDERS = ("APPDATA", "LOCALAPPDATA")
_HOME = ("HOME", "USERPROFILE", "userHome")


def is_unsettled(text: str) -> bool:
    """It has a blank or a variable, so the rules about paths have nothing to add."""
    return bool("${" in text or "{file:" in text or _VARIABLE.search(text) or blank_in(text))


def blanks(case: Case) -> Iterator[Finding]:
    for _, name, text in case.settings:
        if blank := blank_in(text):
            inner = re.match(r"(--[\w-]+|[A-Z_]+)=", text)
            label = inner[1] if inner else name if name not in ("args", "command", "cmd") else blank
            what = f"The value of {label}" if label.startswith("--") else label
            problem, remedy = f"{what} is still an example’s placeholder.", "Put your own value in its place."
            fix = _asking(case, name, text, blank, label)
            yield case.finding("placeholder", "error", problem, f"{name}: {text}", remedy, fix, no_secret=blank)


def unfilled(case: Case) -> Iterator[Finding]:
    dialect, seen = case.dialect, set()
    for key, name, text in case.settings:
        for found in _VARIABLE.finditer(text):
            if found[0] in seen or _is_filled(case, key, found):
                continue
            seen.add(found[0])
            variable = next(filter(None, found.group("braced", "opencode", "bare", "percent")), "")
            # A PATH works without its last folders often enough, and some hosts' ways are not known.
            severity: Severity = "error" if dialect.variables_known and variable != "PATH" else "advice"
            remedy, fix = _filling(case, key, name, found, variable)
            problem = f"{case.host.name} {'does' if dialect.variables_known else 'may'} not fill in {found[0]}."
            yield case.finding("unfilled-variable", severity, problem, f"{name}: {text}", remedy, fix)


def unknown_input(case: Case) -> Iterator[Finding]:
    wanted = [each for *_, text in case.settings for each in re.findall(r"\$\{input:([^}]+)\}", text)]
    for name in dict.fromkeys(wanted if "input" in case.dialect.private else ()):
        if not re.search(rf'"id"\s*:\s*"{re.escape(name)}"', case.config.text):
            problem = f'"inputs" has no item with the id "{name}".'
            remedy = f"Add one, and {case.host.name} will ask for the value."
            yield case.finding("unknown-input", "error", problem, f"${{input:{name}}}", remedy, _adding(case, name))


def dollar_in_secret(case: Case) -> Iterator[Finding]:
    for _, name, text in case.settings if case.dialect.bare_variable else ():
        if re.search(r"[^\s:=]\$[A-Za-z_]", text) and looks_secret(name, text):
            problem = f"{name} has a $ before a word, which {case.host.name} may replace as a variable."
            remedy = "Set it in your environment, and name that variable here."
            yield case.finding("dollar-in-secret", "advice", problem, "", remedy)


def _is_filled(case: Case, key: str, found: re.Match[str]) -> bool:
    dialect, whole = case.dialect, found[0]
    if whole in dialect.builtins or (dialect.private and re.fullmatch(dialect.private, whole)):
        return True
    if key in ("args", "command") and found.string != case.runs.command:
        names = {found["braced"], found["bare"]}
        expands = any(_EXPAND_BY_THEMSELVES.fullmatch(stem(word)) for word in (case.runs.command, *case.runs.args[:4]))
        if expands or names & set(case.runs.env):  # a variable that the entry sets is meant for the server
            return True
    if dialect.variable_keys is not None and key not in (*dialect.variable_keys, "cwd"):
        return False
    if found["percent"]:
        return bool(dialect.bare_variable) and case.dirs.system == "windows"
    if found["braced"] in ("workspaceFolder", "userHome") or (found["default"] and not dialect.defaults):
        return False
    return any(each.fullmatch(whole.replace(found["default"] or "\0", "")) for each in dialect.spellings)


def _filling(case: Case, key: str, name: str, found: re.Match[str], variable: str) -> tuple[str, Fix]:
    dialect, whole = case.dialect, found[0]

    def replacing(value: str) -> fixes.Change:
        return lambda raw: fixes.with_texts(raw, _in_place_of(whole, value))

    known = dict.fromkeys(_HOME, str(case.dirs.home)) | {each: case.dirs.env.get(each, "") for each in _FOLDERS}
    known |= {"workspaceFolder": str(case.place.project or ""), "PATH": case.file.surroundings.env.get("PATH", "")}
    if variable and variable not in ("workspaceFolder", "userHome"):
        if dialect.variable and dialect.variable_keys is None:
            theirs = dialect.variable.replace("NAME", variable)
            fix = case.fix(f"Write {theirs}", "Respelled the variable", replacing(theirs), sure=not found["default"])
            return f"It spells that {theirs}.", fix
        header = case.runs.remote and key != "url" and found.string.removeprefix("Bearer ") == whole
        if dialect.passed_at and (header or (name, found.string) == (variable, whole)):

            def passing(raw: JsonObject) -> JsonObject:
                return dialect.shape.own(dialect.shape.plain(replacing(f"${{{variable}}}")(raw)), case.name, raw)

            return "It passes variables on by name.", case.fix("Pass it on by name", "Named the variable", passing)
    if value := known.get(variable):
        fix = case.fix("Write it out", f"Wrote out {whole}", replacing(value), sure=not case.place.shared)
        return "Write the value itself.", fix
    return "Write the value itself.", _asking(case, name, found.string, whole, variable or name)


def _in_place_of(whole: str, value: str) -> Callable[[str], str]:
    return lambda text: _VARIABLE.sub(lambda found: value if found[0] == whole else found[0], text)


def _asking(case: Case, name: str, text: str, part: str, label: str) -> Fix:
    """Several variables may hold one placeholder, and each needs its own value."""

    def change(value: JsonObject, answer: str) -> JsonObject:
        new = answer if re.fullmatch(rf"[a-z]+[_-]{re.escape(part)}", text) else text.replace(part, answer)

        def walked(item: object, key: str) -> object:
            if isinstance(item, dict):
                return {inner: walked(each, inner) for inner, each in item.items()}
            if isinstance(item, list):
                before = ["", *item]
                return [walked(each, name if name in (key, before[at]) else "") for at, each in enumerate(item)]
            return new if (key, item) == (name, text) else item

        return {key: walked(item, key) for key, item in value.items()}

    secret = is_secret_name(label) or is_secret_name(part)
    return fixes.answer_fix(case.hosts, case.place, case.name, f"The value of {label}", change, secret)


def _adding(case: Case, name: str) -> Fix:
    def plan(_: str) -> Plan:
        config = case.hosts.files.read(case.place)
        if config.fault:
            raise config.fault
        editor = case.host.editor
        inputs = editor.parse(config.text, ()).entries.get("inputs")
        item = {"type": "promptString", "id": name, "description": name, "password": is_secret_name(name)}
        text = editor.put(config.text, ("inputs",), [*(inputs if isinstance(inputs, list) else ()), item])
        return fixes.amended(
            lambda: case.hosts.mend.rewrite(config, text, f"Added the input “{name}” in"),
            lambda made: made.notes.append(f'"inputs" now has {exact_json.dumps(item)}.'),
        )

    return Fix("Add the input", plan)
