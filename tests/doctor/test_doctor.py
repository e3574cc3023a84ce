import json
import os
from dataclasses import replace

import pytest

from mcp_desk.base.errors import UsageError
from mcp_desk.client.memory import Memory
from mcp_desk.desk import Desk
from mcp_desk.doctor import fixes
from mcp_desk.servers.server import Options, Server
from tests.doctor.setups import GOOD, KEY, PYTHON, SCRIPT, rules, write
from tests.support import posix_only

SECRET = GOOD | {"env": {"API_KEY": KEY}}


@pytest.fixture
def project(home):
    (home / "project/.git").mkdir(parents=True)
    return home / "project"


def test_a_secret_is_an_error_only_where_git_would_take_it(desk, project):
    write(desk, "cursor", {"s": SECRET})
    place = write(desk, "cursor", {"s": SECRET}, project)
    assert rules(desk) == []
    desk.hosts.files.settings.remember_project(project)
    [finding] = desk.doctor.examine()
    assert (finding.rule, finding.severity, finding.place) == ("plain-secret", "error", place)
    taken = [(pattern, ["plain-secret"]) for pattern in (".cursor/*\n!mcp.json", "/*.json", "mcp.json/")]
    for pattern, expected in ((".cursor/", []), ("/.cursor/mcp.json", []), *taken):
        (project / ".gitignore").write_text(pattern)
        assert rules(desk) == expected
    desk.hosts.apply(finding.fixes[0].plan(""))
    assert desk.hosts.files.read(place).raw["s"]["env"] == {"API_KEY": "${env:API_KEY}"}


@posix_only
def test_a_secret_in_linked_dotfiles_gets_advice(desk, project):
    place = write(desk, "cursor", {"s": SECRET})
    place.path.symlink_to(place.path.rename(project / "mcp.json"))
    [finding] = desk.doctor.examine()
    assert (finding.rule, finding.severity) == ("plain-secret", "advice")


@pytest.mark.parametrize(
    "content",
    [
        {"s": {"command": f"gone --token {KEY}"}},
        {"s": GOOD | {"env": {"API_KEY": KEY, "PORT": 1}}},
        {"s": GOOD | {"args": [SCRIPT, f"https://u:{KEY}@a.test/<your-id>"]}},
        {"a": GOOD | {"args": [SCRIPT, "--token", KEY]}, "b": GOOD | {"args": [SCRIPT, "--token", KEY]}},
        f'{{"mcpServers": {{"s": {{"env": {{"ODD": "{KEY[3:]}" "A": "b"}}}}}}}}',
        '{"mcpServers": {"s": {"args": ["--password",\n"hunter-two" "x"]}}}',
    ],
)
def test_no_finding_holds_a_secret(desk, content):
    write(desk, "claude-desktop", content)
    said = json.dumps([finding.to_json() for finding in desk.doctor.examine()])
    assert "[masked]" in said
    assert KEY[3:] not in said
    assert "hunter-two" not in said


def test_the_file_that_an_msix_install_hides(dirs, home):
    with Desk(replace(dirs, system="windows")) as desk:
        hidden = write(desk, "claude-desktop", {"s": GOOD})
        package = home / "AppData/Local/Packages/Claude_abc/LocalCache/Roaming/Claude"
        package.mkdir(parents=True)
        (package / hidden.path.name).write_text('{"preferences": {}}')
        [finding] = desk.doctor.examine("s")
        assert (finding.rule, finding.severity) == ("wrong-file", "error")
        desk.hosts.apply(finding.fixes[0].plan(""))
        assert json.loads((package / hidden.path.name).read_text()) == {"preferences": {}, "mcpServers": {"s": GOOD}}
        assert rules(desk) == []


def test_an_older_file_matters_only_if_it_was_edited_last(desk, home):
    write(desk, "antigravity", {"new": GOOD})
    (older := home / ".gemini/antigravity/mcp_config.json").parent.mkdir()
    older.write_text(json.dumps({"mcpServers": {"old": GOOD}}))
    for changed, expected in ((1e9, []), (4e9, ["wrong-file"])):
        os.utime(older, (changed, changed))
        assert rules(desk) == expected


def test_servers_in_claude_codes_settings(desk, home):
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").write_text(json.dumps({"mcpServers": {"s": GOOD}}))
    assert rules(desk) == ["wrong-file"]


def test_one_bad_entry_is_the_cause_for_its_neighbours_only_in_a_fragile_host(desk):
    entries = {"good": GOOD, "bad": GOOD | {"env": {"PORT": 1}, "enabled": False}}
    for host in ("codex", "cursor"):
        write(desk, host, entries)
    assert [(each.server, each.place.host.id) for each in desk.doctor.examine("good")] == [("bad", "codex")]


def test_errors_come_first_and_a_shared_file_is_examined_once(desk, home, project):
    for folder in (".claude", ".copilot"):
        (home / folder).mkdir()
    write(desk, "cursor", {"a": GOOD, "b": GOOD})
    write(desk, "claude-code", {"s": {"command": PYTHON, "args": ["./gone.py"]}}, project)
    assert rules(desk, "", None, project) == ["missing-script", "duplicate"]


def test_a_project_that_codex_does_not_trust(desk, project):
    write(desk, "codex", {"s": GOOD}, project)
    write(desk, "codex", "")
    assert rules(desk, "", None, project) == ["untrusted-project"]
    write(desk, "codex", f"[projects.'{project}']\ntrust_level = \"trusted\"\n")
    assert rules(desk, "", None, project) == []


def test_hidden_tools_do_not_count(desk):
    server, place = Server("s", PYTHON, (SCRIPT,)), write(desk, "cursor", {"s": GOOD})
    Memory(desk.dirs.data, server).keep("tools", {"tools": [{"name": f"t{n}"} for n in range(41)]})
    desk.library.save(replace(server, options=Options(hidden_tools=("t0",))))
    assert rules(desk) == ["too-many-tools"]
    desk.hosts.apply(desk.hosts.plan.watching.watch(["s"], [place]))
    assert rules(desk) == []


def test_a_secret_that_has_left_the_keychain(desk):
    place = write(desk, "cursor", {"s": SECRET})
    desk.hosts.apply(desk.hosts.plan.watching.move_secrets(["s"], [place]))
    (desk.dirs.data / "secrets.json").unlink()
    assert rules(desk) == ["lost-secret"]


def test_a_projects_private_servers(desk, project):
    place = desk.hosts.files.private_place("claude-code", project)
    desk.hosts.apply(desk.hosts.plan.register([Server("s", PYTHON, (str(project / "gone.py"),))], [place]))
    assert [(each.rule, each.place) for each in desk.doctor.examine(project=project)] == [("missing-script", place)]


def test_only_this_machines_side_of_a_mount_is_asked_for(desk, home):
    place = write(desk, "cursor", {"s": GOOD | {"args": [SCRIPT, "type=bind,src=/path/to/dir,dst=/work"]}})
    [finding] = desk.doctor.examine()
    desk.hosts.apply(finding.fixes[0].plan(str(home)))
    assert desk.hosts.files.read(place).raw["s"]["args"][1] == f"type=bind,src={home},dst=/work"


@posix_only
def test_a_folder_that_the_login_profile_adds_is_on_the_desktops_path(dirs, home):
    (program := home / ".local/bin/own-uvx").parent.mkdir(parents=True)
    program.touch(0o755)
    with Desk(replace(dirs, system="linux")) as desk:
        write(desk, "claude-desktop", {"s": {"command": program.name}})
        assert rules(desk) == ["not-on-path"]
        (home / ".profile").write_text('PATH="$HOME/.local/bin:$PATH"')
        assert rules(desk) == []


@posix_only
def test_a_path_copied_from_windows_is_not_split(desk):
    write(desk, "claude-desktop", {"s": {"command": r"C:\Program Files\Tool\tool.exe"}})
    [finding] = desk.doctor.examine()
    assert (finding.problem, finding.fixes) == ("The program’s path is for Windows.", ())


@pytest.mark.parametrize(("args", "meant"), [([f'"{SCRIPT}"'], [SCRIPT]), (["-u -B", SCRIPT], ["-u", "-B", SCRIPT])])
def test_arguments_as_typed_for_a_shell(desk, args, meant):
    place = write(desk, "cursor", {"s": GOOD | {"args": args}})
    [finding] = desk.doctor.examine()
    desk.hosts.apply(finding.fixes[0].plan(""))
    assert (finding.rule, desk.hosts.files.read(place).raw["s"]["args"], rules(desk)) == ("shell-argument", meant, [])


def test_a_reserved_name(desk):
    write(desk, "claude-code", {"workspace": GOOD})
    [finding] = desk.doctor.examine()
    desk.hosts.apply(finding.fixes[0].plan(""))
    assert (finding.rule, rules(desk), list(desk.hosts.found())) == ("server-name", [], ["my-workspace"])


def test_each_placeholder_gets_its_own_value(desk):
    place = write(desk, "cursor", {"s": GOOD | {"env": {"A_KEY": "<your-key>", "B_KEY": "<your-key>"}}})
    first, _ = desk.doctor.examine()
    with pytest.raises(UsageError, match="is empty"):
        first.fixes[0].plan(" ")
    desk.hosts.apply(first.fixes[0].plan(KEY))
    assert desk.hosts.files.read(place).raw["s"]["env"] == {"A_KEY": KEY, "B_KEY": "<your-key>"}


def test_a_fix_keeps_the_launcher_comments_and_an_edit_made_meanwhile(desk):
    place = write(desk, "vscode", f'// mine\n{{"servers": {{"s": {json.dumps(GOOD)}}}}}')
    desk.hosts.apply(desk.hosts.plan.watching.watch(["s"], [place]))
    plan = fixes.edit_entry(desk.hosts, place, "s", "Done.", lambda raw: fixes.with_command(raw, place, ["a", "b"]))
    place.path.write_text(place.path.read_text().replace("// mine", "// still mine"))
    desk.hosts.apply(plan)
    entry = desk.hosts.files.read(place).entries["s"]
    assert (entry.watched, entry.server.command, entry.server.args) == (True, "a", ("b",))
    assert place.path.read_text().startswith("// still mine")


@pytest.mark.parametrize("value", [None, 3, "", [], [1, {}], {}, {"a": [None]}, "\0", "x" * 5000, "'", "${"])
def test_any_value_under_any_key_is_examined(desk, value):
    keys = ("command", "args", "env", "cwd", "url", "headers", "type", "envFile", "transport", "env_vars", "arguments")
    for place in desk.hosts.files.places():
        if place.path.suffix == ".json":
            base = place.host.dialect.write(Server("s", PYTHON, (SCRIPT,)), None, {})
            entries = {key: base | {key: value} for key in keys} | {"whole": value, "far": {"url": value}}
            write(desk, place.host.id, json.dumps({place.servers_at[0]: entries}))
    found = desk.doctor.examine()
    assert {finding.place.host.id for finding in found if finding.server == "whole"} >= {"cursor", "zed", "opencode"}


@pytest.mark.parametrize(
    ("host_id", "text"),
    [
        ("cursor", '{"mcpServers": {"s": {"command": "uvx", "args": ["--python", 3.10, "s"]}}}'),
        ("codex", '[mcp_servers.s]\ncommand = "uvx"\nargs = ["--python", 3.10, "s"]\n'),
        ("goose", "extensions:\n  s: {type: stdio, cmd: uvx, args: [--python, 3.10, s], enabled: true}\n"),
    ],
)
def test_a_number_is_put_in_quotes_as_it_was_typed(desk, host_id, text):
    place = write(desk, host_id, text)
    assert desk.hosts.files.read(place).entry("s").server.args == ("--python", "3.10", "s")
    [finding] = [each for each in desk.doctor.examine() if each.rule == "not-text"]
    desk.hosts.apply(finding.fixes[0].plan(""))
    assert place.path.read_text() == text.replace("3.10", '"3.10"')
