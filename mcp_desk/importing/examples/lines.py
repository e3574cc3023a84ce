"""The servers in a few lines of shell: their own commands, and hosts' commands that add them."""

import re
from collections.abc import Sequence
from dataclasses import replace

from mcp_desk.base.dirs import Dirs
from mcp_desk.base.errors import UsageError
from mcp_desk.base.exact_json import JsonObject
from mcp_desk.base.patterns import lazy_regex
from mcp_desk.base.wording import one_line
from mcp_desk.doctor.programs import Programs
from mcp_desk.hosts.entries.words import is_container_tool
from mcp_desk.hosts.formats.editor import Flaw
from mcp_desk.importing.examples.asking import Example
from mcp_desk.importing.examples.loose_json import documents
from mcp_desk.importing.examples.snippets import example, examples_in
from mcp_desk.servers.commandline import Pasted, commands
from mcp_desk.servers.naming import is_address, suggest_name
from mcp_desk.servers.runtimes import runtime_of, stem
from mcp_desk.servers.server import Server

_LONGEST = 50_000
_PREPARES = lazy_regex(
    r"(?:sudo )?(?:(?:npm|pnpm|yarn|bun) (?:i|install|add|ci|link|test|init|(?:run )?(?:build|test|lint|watch))"
    r"|(?:python[\d.]* -m |uv )?(?:pip[\d.]*|venv|pytest)|uv (?:add|sync|init|tool install)"
    r"|docker (?:pull|build|login)"
    r"|(?:pipx|brew|cargo|go|gem|winget|scoop|choco|apt|apt-get|conda|poetry|dotnet tool|deno)"
    r" (?:install|build|tap|get)"
    r"|git|curl|wget|make|mkdir|cp|mv|cd|chmod|source|echo|cat|irm|iwr)(?: |$)"
)
_PIPED = lazy_regex(r"(?<!\|)\|(?!\|| *(?:sudo|(?:ba|z)?sh|iex)\b)")
"""Into anything but a shell, which is how a downloaded installer is run."""
_INSTALLER = lazy_regex(
    r"(?:^| )(?:@smithery/cli\S*|smithery|fastmcp|mcp|@michaellatman/mcp-get\S*|mcpm) (?:mcp )?install |^npx (?:-y )?"
    r"(?:install-mcp|add-mcp)|^\S+ (?:plugin|extensions) (?:install|marketplace) "
    r"|^(?:npx|bunx|uvx) (?:-y )?[^\s-]\S* (?:setup|init|install)(?: -|$)"
)
_ADDERS = {
    "claude": "Claude Code",
    "codex": "Codex",
    "gemini": "Gemini CLI",
    "copilot": "Copilot CLI",
    "qwen": "Qwen Code",
    "amp": "Amp",
    "droid": "Droid",
    "opencode": "OpenCode",
    "kiro-cli": "Kiro",
}
_VALUED = lazy_regex(
    r"-[estH]|--(?:env|header|transport|type|scope|url|bearer-token-env-var|client-id|callback-port|timeout|description"
    r"|(?:in|ex)clude-tools|name|command|args)"
)
_LONG = {"-e": "--env", "-H": "--header", "-t": "--transport", "--type": "--transport", "-s": "--scope"}
_NOT_UNDERSTOOD = (
    "That is not a server that MCP Desk can read. Give a config snippet, a command such as “npx -y some-server”, "
    "a server's address or an install link."
)


class NoServer(UsageError):
    """The text is something else, which is no fault in a README that also has a server."""


def examples_of(text: str, dirs: Dirs) -> list[Example]:
    first = re.sub(r"(?m)\A(?:\s*#.*$)*\s*(?:[$%>❯] )?", "", text[:2000]).partition("\n")[0]
    if len(text) > _LONGEST or re.match(r"(?:[A-Z][a-z]*|[^\x00-\x7f]+)[,:]? [^\W\d]+\b(?![=-])", first):  # a sentence
        raise NoServer(_NOT_UNDERSTOOD)
    text = re.sub(r"\$\(pwd\)|`pwd`|%cd%", "${PWD}", re.sub(r"\$\((?:which|command -v) ([\w.-]+)\)", r"\1", text))
    try:
        lines = [line for line in commands(text, dirs.system, blanks=True) if line.command]
    except UsageError as error:
        prepares = _PREPARES.match(first) and not _PIPED.search(first)
        raise NoServer(_prepares(first) if prepares else error.message) from None
    found: list[Example] = []
    refusals = []
    for line in lines:
        try:
            found += _examples(line, dirs)
        except NoServer as refusal:
            refusals.append(refusal)
    # A line that is no command may be the rest of one, which lost its backslash.
    unread = next((each for each in refusals if each.message == _NOT_UNDERSTOOD), None)
    if stray := next((line.command for line in lines if line.command.startswith("-")), ""):
        raise NoServer(f"A line starts with “{one_line(stray)}”. If it belongs to the line above, join the two.")
    if not found or unread:
        raise unread or (refusals[0] if refusals else NoServer(_NOT_UNDERSTOOD))
    return found


def _prepares(line: str) -> str:
    return (
        f"“{' '.join(line.split()[:2])}” installs or prepares something, and starts no server. Run it in a terminal, "
        "then give the README's config snippet, or the command that starts the server."
    )


def _examples(line: Pasted, dirs: Dirs) -> list[Example]:
    program, args = stem(line.command), line.args
    spoken = " ".join([program, *args])
    if line.command in ("/mcp", "/plugin"):
        raise NoServer("That is typed inside an agent, and starts no server. Give the README's config snippet instead.")
    adds = args[:2] == ("mcp", "add") and not runtime_of(program)  # most agents have copied this command
    if adds or (program in _ADDERS and args[:1] == ("mcp",) and args[1:2] != ("serve",)):
        if args[1:2] not in (("add",), ("add-json",)):
            raise NoServer(f"That adds no server. Give a “{program} mcp add” line.")
        return _added(args[2:], f"{_ADDERS.get(program, one_line(program, 40))} command", dirs)
    if "--add-mcp" in args[:-1]:
        return _in_json(args[args.index("--add-mcp") + 1], "VS Code command", "", dirs)
    if _PREPARES.match(spoken) or program in ("activate", "."):
        raise NoServer(_prepares(spoken))
    if _INSTALLER.search(spoken):
        raise NoServer(
            "That runs an installer, which edits a host's file itself, and starts no server. "
            "Give the README's config snippet instead: it is often under “Manual installation”."
        )
    if at := next((at for at, arg in enumerate(args[:3], 1) if re.match(r"@modelcontextprotocol/inspector\b", arg)), 0):
        return _inspected(replace(line, args=args[at:]), dirs)
    if line.command.startswith("@") and not args:
        raise NoServer(f"That is a package's name. To run it from npm, give: npx -y {one_line(line.command)}")
    if not _is_command(line, dirs):
        raise NoServer(_NOT_UNDERSTOOD)
    return [_own(line, "command line")]


def _own(line: Pasted, source: str) -> Example:
    args = tuple(arg for arg in line.args if not re.fullmatch(r"\.\.\.|…|\[(?:options|args|flags|-[\w-]+)\.*\]", arg))
    server = Server(suggest_name(line.command, args), line.command, args, line.env, line.cwd)
    server.check()
    notes = () if args == line.args else ("What stands for further options was left out.",)
    return Example(server, source, named=False, notes=notes)


def _is_command(line: Pasted, dirs: Dirs) -> bool:
    program = line.command
    if "://" in program or not re.fullmatch(r"[\w.~/\\$<][^\n]*(?<![:,.])", program):
        return False
    if runtime_of(program):
        return bool(line.args) and not (program == "go" and line.args[0] != "run")
    if re.search(r"[/\\]|mcp|server|\.exe\Z", program.lower()) or line.env:
        return True
    telling = any(arg.startswith("-") for arg in line.args) or {"mcp", "serve", "stdio"} & {*line.args[:2]}
    wordy = len(line.args) > 1 and all(arg.rstrip(".,?!").isalpha() for arg in line.args)
    return bool(telling or (not wordy and Programs(dirs).anywhere(program)))


def _in_json(text: str, source: str, name: str, dirs: Dirs) -> list[Example]:
    if text.startswith('{\\"'):  # escaped for PowerShell
        text = re.sub(r'\\(["\\])', r"\1", text)
    try:
        found = [each for document in documents(text) for each in examples_in(document, dirs, source, name)]
    except Flaw as flaw:
        raise UsageError(f"The JSON in that command cannot be read, at its {flaw}.") from None
    if not found:
        raise UsageError("The JSON in that command has no server. Check that it is whole, and in single quotes.")
    return found


def _options(words: Sequence[str], before_command: int) -> tuple[dict[str, list[str]], list[str]]:
    """A host's own options, and the other words. `before_command` of those come before the server's command."""
    options: dict[str, list[str]] = {}
    plain: list[str] = []
    rest = list(reversed(words))
    while rest and (word := rest.pop()) != "--":
        flag, equals, value = word.partition("=")
        program = stem(plain[before_command]) if len(plain) > before_command else ""
        # Once the command has begun, only what cannot well be the server's own is the host's.
        ours = not program or is_address(plain[-1]) or flag in ("-s", "--scope")
        ours = ours or (flag in ("-e", "--env") and not is_container_tool(program) and before_command > 0)
        if ours and _VALUED.fullmatch(flag):
            flag = _LONG.get(flag, flag)
            if not (equals or rest):
                raise UsageError(f"{word} has no value in that command. Copy the whole line.")
            options.setdefault(flag, []).append(value if equals else rest.pop())
            more = {"--env": r"\w+=", "--header": r"[\w-]+:(?!//)"}.get(flag)
            while more and rest and re.match(more, rest[-1]):
                options[flag].append(rest.pop())
        elif ours and word.startswith("-") and (not program or is_address(plain[-1])):
            if word not in ("--trust", "--client-secret", "--force", "--cli", "--web"):
                raise UsageError(f"“{one_line(flag)}” is not an option that MCP Desk knows there. Take it out.")
        else:
            plain.append(word)
    return options, [*plain, *reversed(rest)]


def _entry(options: dict[str, list[str]], words: list[str]) -> JsonObject:
    one = {flag: values[-1] for flag, values in options.items()}
    entry: JsonObject = {"type": one.get("--transport"), "description": one.get("--description")}
    remote = one.get("--transport", "stdio") != "stdio" or (len(words) == 1 and is_address(words[0]))
    if url := one.get("--url") or (words[0] if remote and words else ""):
        pairs = (re.split(r" *[:=] *", header, maxsplit=1) for header in options.get("--header", ()))
        headers = {pair[0]: "".join(pair[1:]) for pair in pairs}
        if variable := one.get("--bearer-token-env-var"):
            headers["Authorization"] = f"Bearer ${{{variable}}}"
        return entry | {"url": url, "headers": headers, "env": options.get("--env")}
    if not (words := [one["--command"], *options.get("--args", ())] if "--command" in one else words):
        raise UsageError("That command names no program and no address. Copy the whole line.")
    variables = (each.partition("=") for each in options.get("--env", ()))
    env = {name: value if equals else f"${{{name}}}" for name, equals, value in variables}
    while len(words) > 1 and (words[0] == "env" or re.match(r"\w+=", words[0])):
        name, equals, value = words.pop(0).partition("=")
        env |= {name: value} if equals else {}
    return entry | {"command": words[0], "args": words[1:], "env": env}


def _added(args: Sequence[str], source: str, dirs: Dirs) -> list[Example]:
    options, words = _options(args, 1)
    nameless = "--name" in options or not words or is_address(words[0])
    name = "".join(options.get("--name", ())[-1:]) if nameless else words.pop(0)
    if len(words) == 1 and words[0].lstrip().startswith("{"):
        return _in_json(words[0].strip(), source, name, dirs)
    found = example(name, _entry(options, words), source, dirs, {})
    client, port = (options.get(flag, [""])[-1] for flag in ("--client-id", "--callback-port"))
    signing = replace(found.server.options, client_id=client, callback_port=int(port) if port.isdecimal() else 0)
    notes = [f"{flag} was left out." for flag in ("--include-tools", "--exclude-tools") if flag in options]
    notes += ["Enter its client secret in the server's settings."] if "--client-secret" in args else []
    return [replace(found, server=replace(found.server, options=signing), notes=(*found.notes, *notes))]


def _inspected(line: Pasted, dirs: Dirs) -> list[Example]:
    args = line.args[: line.args.index("--method")] if "--method" in line.args else line.args
    if not args or "--config" in args[:2]:
        raise NoServer("That starts the Inspector, and names no server's command. Give the server's own command.")
    options, words = _options(args, 0)
    found = example("", _entry(options, words), "Inspector command", dirs, {})
    env = {name: value for name, value in line.env.items() if name not in ("CLIENT_PORT", "SERVER_PORT")}
    local = replace(found.server, env={**env, **found.server.env}, cwd=line.cwd)
    return [found if found.server.remote else replace(found, server=local)]
