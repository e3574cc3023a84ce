import json
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from mcp_desk.suites.file import write_file
from mcp_desk.suites.saved import Expectations, SavedCall
from mcp_desk.toolbox.command import toolbox_server
from mcp_desk.toolbox.starters import create
from tests.support import fixture_server, posix_only

QUIRKY = fixture_server("quirky")
SECRET = "hunter2-0123456789"
ECHO = {"tool": "echo", "arguments": {"text": "hi"}, "expect": {"contains": "hi"}}


@pytest.fixture
def runs(cli, home):
    def run(tests, *flags, **server):
        server = {"command": sys.executable, "args": QUIRKY.args} | server
        (home / "t.jsonc").write_text(json.dumps({"version": 1, "server": server, "tests": tests}))
        return cli("test", "t.jsonc", "--junit", "out/j.xml", *flags)

    return run


def verdicts(home):
    cases = ElementTree.parse(home / "out" / "j.xml").iter("testcase")
    return {case.get("name"): next((part.tag for part in case), "pass") for case in cases}


def test_an_exported_toolbox_passes_in_a_clone(cli, dirs, tmp_path):
    (tmp_path / "repo" / ".git").mkdir(parents=True)
    create(tmp_path / "repo" / "tools", "example")
    call = SavedCall("counts", "count_words", {"text": "a b a"}, Expectations(False, (), {"words[0].count": 2}, True))
    server = toolbox_server("box", [tmp_path / "repo" / "tools"], dirs)
    write_file(tmp_path / "repo" / "t.jsonc", server, [call], dirs, lambda _: False)
    shutil.move(tmp_path / "repo", tmp_path / "clone")
    done = cli("test", tmp_path / "clone" / "t.jsonc")
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "1 passed")
    assert "serve ./tools" in done.stderr


def test_each_kind_of_verdict(runs, home):
    tests = {
        "fine": ECHO,
        "wrong <&>": ECHO | {"arguments": {"text": "\x00\x1b[31m\uffff"}},
        "fails": {"tool": "fail"},
        "meant to": {"tool": "fail", "expect": {"error": True, "contains": ["did not"]}},
        "refused": {"tool": "refuse", "expect": {"error": True}},
        "mistyped": {"tool": "fial", "expect": {"error": True}},
        "asks": {
            "tool": "ask",
            "arguments": {"method": "elicitation/create"},
            "expect": {"values": {"action": "decline"}},
        },
        "hangs": {"tool": "slow", "arguments": {"seconds": 100}, "expect": {"seconds": 0.1}},
    }
    done = runs(tests)
    assert done.returncode == 1
    assert [name for name, tag in verdicts(home).items() if tag == "pass"] == ["fine", "meant to", "refused", "asks"]
    assert "Did you mean “fail”?" in done.stdout
    assert "\x1b" not in done.stdout
    assert done.stdout.endswith("4 passed, 4 failed\n")


def test_tests_go_on_after_a_death_and_no_secret_shows(runs, home, monkeypatch):
    monkeypatch.setenv("FROM_CI", SECRET)
    monkeypatch.setenv("WORD", "open-sesame")
    said = {"tool": "echo", "arguments": {"text": "${WORD} ${HOME}"}, "variables": ["WORD"]}
    tests = {"dies": {"tool": "die"}, "literal": said | {"expect": {"contains": "sesame ${HOME}"}}}
    done = runs(tests | {"leaks": said | {"expect": {"error": True}}}, "--json", env={"API_TOKEN": "${FROM_CI}"})
    assert done.returncode == 3
    assert verdicts(home) == {"dies": "error", "literal": "pass", "leaks": "failure"}
    assert "out of cheese" in json.loads(done.stdout)["tests"][0]["problem"]
    everything = done.stdout + done.stderr + (home / "out" / "j.xml").read_text("utf-8")
    assert SECRET not in everything
    assert "open-sesame" not in everything


def test_a_server_that_does_not_start_and_one_in_its_place(runs, home):
    assert runs({"a": ECHO, "b": ECHO}, command="no-such-program").returncode == 3
    assert verdicts(home) == {"a": "error", "b": "error"}
    other = ("--only", "b", "--", sys.executable, *QUIRKY.args)
    assert runs({"a": ECHO, "b": ECHO}, *other, command="no-such-program", env={"A": "${UNSET}"}).returncode == 0
    assert verdicts(home) == {"b": "pass"}


@pytest.mark.parametrize(
    ("tests", "flags", "server", "message"),
    [
        ({}, (), {}, "has no tests"),
        ({"echoes": ECHO}, ("--only", "echos"), {}, "did you mean echoes?"),
        ({"a": ECHO}, (), {"env": {"A": "${UNSET}"}}, "The variable UNSET is empty or not set"),
        ({"a": ECHO}, ("--junit", "t.jsonc"), {}, "would overwrite"),
    ],
)
def test_nothing_starts_after_a_mistake(runs, tests, flags, server, message):
    done = runs(tests, *flags, **server)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert "starting" not in done.stderr


@posix_only
def test_a_cancelled_job_still_gets_its_report(home):
    tests = {"a": ECHO, "b": {"tool": "slow", "arguments": {"seconds": 100}}}
    (home / "t.jsonc").write_text(json.dumps({"version": 1, "tests": tests}))
    words = ["test", "t.jsonc", "--junit", "out/j.xml", "--", sys.executable, *QUIRKY.args]
    with subprocess.Popen([sys.executable, "-m", "mcp_desk", *words], cwd=home, stdout=subprocess.PIPE) as job:
        assert job.stdout.readline().startswith(b"pass")
        job.terminate()
        assert job.wait(30) == 143
    assert verdicts(home) == {"a": "pass", "b": "failure"}


def test_a_server_that_wants_a_sign_in_is_not_waited_for(runs, guarded, home):
    done = runs({"a": ECHO}, command="", args=[], url=guarded.url)
    assert (done.returncode, verdicts(home)) == (3, {"a": "error"})
    assert "sign" in done.stdout.lower()


def test_an_unwritten_report_is_not_a_pass(runs, home):
    (home / "out").write_text("a file")
    done = runs({"a": ECHO})
    assert done.returncode == 4
    assert "1 passed" in done.stdout
