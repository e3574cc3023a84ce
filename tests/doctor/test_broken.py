"""For each broken set-up the one finding is the true cause, and after its fix the server starts as the host runs it."""

import codecs
import json
import os
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.doctor.setups import GOOD, KEY, PYTHON, SCRIPT, copy_of_server, program, rules, write

WHOLE = json.dumps({"mcpServers": {"s": GOOD}}, indent=2)
ONE = json.dumps(GOOD)
LOCAL = {"type": "local", "command": [PYTHON, SCRIPT]}
GOOSE = {"type": "stdio", "name": "s", "enabled": True, "cmd": PYTHON, "args": [SCRIPT]}


class Broken(NamedTuple):
    host: str
    content: object
    """The entry, the file's text, or a function from the home folder to either."""
    rule: str
    answer: str = ""
    posix: bool = False


def running(*args, **more):
    return {"command": PYTHON, "args": list(args)} | more


def in_folder(entry):
    return lambda home: entry(copy_of_server(home / "work").parent)


def under_nvm(entry):
    def make(home):
        folder = home / ".nvm/versions/node/v22.1.0/bin"
        program(folder / "own-node", f'#!/bin/sh\nexec "{PYTHON}" "{SCRIPT}"\n')
        program(folder / "own-npx", "#!/usr/bin/env own-node\n")
        return entry(folder)

    return make


def moved_launcher(home):
    launcher = ["-EPm", "mcp_desk.launcher", "--name", "s", "--"]
    return {"command": str(home / "gone/python"), "args": [*launcher, PYTHON, SCRIPT]}


def moved_toolbox(home):
    (home / "tools").mkdir()
    (home / "tools/a.py").write_text('def hello() -> str:\n    """Greet."""\n    return "hi"\n')
    return {"command": str(home / "gone/python"), "args": ["-P", "-m", "mcp_desk", "serve", str(home / "tools")]}


BROKEN = {
    "a byte order mark": Broken("claude-desktop", codecs.BOM_UTF8 + WHOLE.encode(), "byte-order-mark"),
    "UTF-16": Broken("cursor", WHOLE.encode("utf-16"), "syntax"),
    "a comment": Broken("cline", f"// mine\n{WHOLE}", "syntax"),
    "a trailing comma": Broken("gemini", f'{{"mcpServers": {{"s": {ONE},}}}}', "syntax"),
    "a missing comma": Broken("claude-desktop", WHOLE.replace('",\n', '"\n'), "syntax"),
    "a missing bracket": Broken("kiro", WHOLE[:-1], "syntax"),
    "curly quotes": Broken("claude-desktop", WHOLE.replace('"args"', "“args”"), "syntax"),
    "a code fence": Broken("cursor", f"```json\n{WHOLE}\n```\n", "syntax"),
    "single backslashes": Broken("cursor", WHOLE.replace('"args"', r'"env": {"A": "C:\Users\me"}, "args"'), "syntax"),
    "two files in one": Broken("claude-desktop", f'{{\n"preferences": {{}}\n}}\n{WHOLE}', "syntax"),
    "the top key twice": Broken("cursor", f'{{"mcpServers": {{"s": {ONE}}}, "mcpServers": {{}}}}', "repeated-key"),
    "Claude's top key in VS Code": Broken("vscode", WHOLE, "wrong-top-key"),
    "VS Code's top key in Claude": Broken("claude-desktop", f'{{"servers": {{"s": {ONE}}}}}', "wrong-top-key"),
    "Claude's top key in OpenCode": Broken("opencode", WHOLE, "wrong-top-key"),
    "Claude's top key in Codex": Broken(
        "codex", f"[mcpServers.s]\ncommand = '{PYTHON}'\nargs = ['{SCRIPT}']\n", "wrong-top-key"
    ),
    "Claude's top key in Goose": Broken(
        "goose", f"mcpServers:\n  s:\n    command: '{PYTHON}'\n    args: ['{SCRIPT}']\n", "wrong-top-key"
    ),
    "a file inside the file": Broken("cursor", f'{{"mcpServers": {WHOLE}}}', "wrong-top-key"),
    "no top key": Broken("claude-desktop", f'{{"s": {ONE}}}', "wrong-top-key"),
    "Claude's entry in OpenCode": Broken("opencode", GOOD | {"env": {"A": "b"}}, "wrong-dialect"),
    "Claude's entry in Goose": Broken("goose", GOOD, "wrong-dialect"),
    "OpenCode's entry in Claude": Broken("claude-desktop", LOCAL, "wrong-dialect"),
    "arguments in one text": Broken("cursor", {"command": PYTHON, "args": f'"{SCRIPT}" crlf'}, "wrong-dialect"),
    "a number": Broken("claude-code", GOOD | {"env": {"PORT": 8080}}, "not-text"),
    "true": Broken("codex", GOOD | {"env": {"DEBUG": True}}, "not-text"),
    "no args": Broken("zed", under_nvm(lambda at: {"command": str(at / "own-node")}), "missing-args", posix=True),
    "env in OpenCode": Broken("opencode", LOCAL | {"env": {"A": "b"}}, "ignored-key"),
    "arguments": Broken("cursor", {"command": PYTHON, "arguments": [SCRIPT]}, "ignored-key"),
    "a module and cwd": Broken(
        "claude-desktop", in_folder(lambda at: running("-m", "server", cwd=str(at))), "ignored-key"
    ),
    "a script and cwd": Broken("claude-code", in_folder(lambda at: running("server.py", cwd=str(at))), "relative-path"),
    "a relative script": Broken("claude-desktop", in_folder(lambda _: running("work/server.py")), "relative-path"),
    "a script that is nowhere": Broken("claude-desktop", running("nowhere.py"), "relative-path", SCRIPT),
    "a missing script": Broken("kiro", lambda home: running(str(home / "gone.py")), "missing-script", SCRIPT),
    "a missing folder": Broken(
        "codex", lambda home: GOOD | {"cwd": str(home / "gone")}, "missing-folder", str(Path(SCRIPT).parent)
    ),
    "a tilde": Broken("codex", in_folder(lambda _: running("~/work/server.py")), "tilde"),
    "a variable": Broken("claude-desktop", in_folder(lambda _: running("${HOME}/work/server.py")), "unfilled-variable"),
    "Cursor's variable in Claude Code": Broken(
        "claude-code", in_folder(lambda _: running("${env:HOME}/work/server.py")), "unfilled-variable"
    ),
    "Claude's variable in OpenCode": Broken("opencode", LOCAL | {"environment": {"A": "${HOME}"}}, "unfilled-variable"),
    "a variable in Codex": Broken("codex", GOOD | {"env": {"HOME": "${HOME}"}}, "unfilled-variable"),
    "a variable in Goose": Broken("goose", GOOSE | {"envs": {"HOME": "$HOME"}}, "unfilled-variable"),
    "a secret's variable": Broken("claude-desktop", GOOD | {"env": {"TOKEN": "${TOKEN}"}}, "unfilled-variable", KEY),
    "a command line": Broken("claude-desktop", {"command": f'"{PYTHON}" "{SCRIPT}"'}, "command-line"),
    "an assignment": Broken("opencode", LOCAL | {"command": [f'A=b "{PYTHON}" "{SCRIPT}"']}, "command-line"),
    "a key's placeholder": Broken("cursor", GOOD | {"env": {"API_KEY": "YOUR_API_KEY"}}, "placeholder", KEY),
    "an option's placeholder": Broken("gemini", running(SCRIPT, "--token", "<your-token>"), "placeholder", KEY),
    "a path's placeholder": Broken("claude-desktop", running("/ABSOLUTE/PATH/TO/server.py"), "placeholder", SCRIPT),
    "a script as the command": Broken(
        "claude-desktop", in_folder(lambda at: {"command": str(at / "server.py")}), "not-executable"
    ),
    "a program under nvm": Broken(
        "claude-desktop", under_nvm(lambda _: {"command": "own-npx"}), "not-on-path", posix=True
    ),
    "an interpreter under nvm": Broken(
        "claude-desktop", under_nvm(lambda at: {"command": str(at / "own-npx")}), "not-on-path", posix=True
    ),
    "the same where PATH cannot be set": Broken(
        "goose", under_nvm(lambda at: GOOSE | {"cmd": str(at / "own-npx")}), "not-on-path", posix=True
    ),
    "a version that was removed": Broken(
        "cursor", under_nvm(lambda at: {"command": f"{at}-old/own-npx"}), "missing-program", posix=True
    ),
    "cmd /c elsewhere": Broken(
        "cursor", {"command": "cmd", "args": ["/c", PYTHON, SCRIPT]}, "missing-program", posix=True
    ),
    "a launcher that has moved": Broken("claude-desktop", moved_launcher, "launcher"),
    "a toolbox's Python that has moved": Broken("cursor", moved_toolbox, "launcher"),
}


@pytest.mark.anyio
@pytest.mark.parametrize("broken", BROKEN.values(), ids=BROKEN)
async def test_the_cause_is_named_and_its_fix_works(desk, home, broken, monkeypatch):
    if broken.posix and os.name == "nt":
        pytest.skip("needs POSIX")
    monkeypatch.setenv("PATH", os.pathsep.join([str(Path(PYTHON).parent), os.defpath]))
    monkeypatch.setenv("TERM", "xterm")
    content = broken.content(home) if callable(broken.content) else broken.content
    place = write(desk, broken.host, {"s": content} if isinstance(content, dict) else content)
    before = place.path.read_bytes()

    found = desk.doctor.examine()
    assert [finding.rule for finding in found] == [broken.rule]
    assert desk.doctor.examine("s", place.host) == found
    plan = found[0].fixes[0].plan(broken.answer)
    assert KEY not in plan.diff
    desk.hosts.apply(plan)

    assert desk.doctor.examine() == []
    trial = await desk.doctor.trial(place, "s")
    assert trial.connected, trial.findings
    desk.hosts.apply(desk.hosts.plan.undo())
    assert place.path.read_bytes() == before


@pytest.mark.anyio
async def test_a_url_in_claude_desktop_goes_through_the_bridge(desk):
    place = write(desk, "claude-desktop", {"s": {"type": "http", "url": "http://127.0.0.1:9/mcp"}})
    [finding] = desk.doctor.examine()
    plan = finding.fixes[0].plan("")
    assert (finding.rule, plan.asks) == ("remote-not-accepted", [])
    desk.hosts.apply(plan)
    assert desk.hosts.files.read(place).entries["s"].bridged
    assert rules(desk) == []
    desk.library.remove("s")
    assert rules(desk) == ["bridge-to-nothing"]


@pytest.mark.parametrize(
    ("host", "entry", "rule", "fixed"),
    [
        ("claude-code", {"url": "https://a.test/mcp"}, "wrong-dialect", {"type": "http"}),
        ("cline", {"type": "http", "url": "https://a.test/mcp", "timeout": 9}, "wrong-dialect", {"timeout": 9}),
        ("cline", {"url": "https://a.test/mcp"}, "wrong-transport", {"type": "streamableHttp"}),
        ("cursor", {"serverUrl": "https://a.test/mcp"}, "wrong-dialect", {"url": "https://a.test/mcp"}),
        ("codex", {"url": "https://a.test/mcp", "headers": {"A": "b"}}, "ignored-key", {"http_headers": {"A": "b"}}),
        (
            "codex",
            {"url": "https://a.test/mcp", "http_headers": {"Authorization": "Bearer ${T}"}},
            "unfilled-variable",
            {"bearer_token_env_var": "T"},
        ),
        ("cursor", {"command": "docker run x"}, "docker-no-stdin", {"command": "docker", "args": ["run", "-i", "x"]}),
        ("codex", GOOD | {"disabled": True}, "ignored-key", {"enabled": False}),
        ("vscode", GOOD | {"env": {"A": "${input:key}"}}, "unknown-input", GOOD),
        (
            "cursor",
            {"command": "docker", "args": ["run", "x"]},
            "docker-no-stdin",
            {"args": ["run", "-i", "x"]},
        ),
    ],
)
def test_fixes_of_entries_that_are_not_started_here(desk, home, monkeypatch, host, entry, rule, fixed):
    monkeypatch.setenv("PATH", str(program(home / "bin/docker").parent))
    place = write(desk, host, {"s": entry})
    [finding] = desk.doctor.examine()
    desk.hosts.apply(finding.fixes[0].plan(""))
    assert (finding.rule, rules(desk)) == (rule, [])
    assert fixed.items() <= desk.hosts.files.read(place).raw["s"].items()
