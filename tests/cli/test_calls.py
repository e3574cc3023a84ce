import asyncio
import json
import signal
import subprocess
import sys

import psutil
import pytest

from tests.support import fixture_server, gone, posix_only, until

SERVER = fixture_server("quirky")
QUIRKY = ("--", SERVER.command, *SERVER.args)


def test_tools_prints_them_as_sent_from_all_pages(cli):
    done = cli("tools", "--json", *QUIRKY, "pages", "flawed-tools")
    assert done.returncode == 0
    assert json.loads(done.stdout)[-2:] == [{"name": "no-schema"}, "nonsense"]
    assert "no-schema: The server sent this tool without an inputSchema" in done.stderr


def test_a_library_server_is_called_by_name_with_typed_arguments(cli):
    cli("add", "mine", *QUIRKY, "stateless")
    done = cli("call", "echo", "--server", "mine", "text=007", "times=2")
    assert (done.returncode, done.stdout, done.stderr) == (0, "007007\n", "")


def test_json_gives_the_result_as_sent_with_exact_numbers(cli):
    done = cli("call", "typed", "--json", "--args", "-", *QUIRKY, stdin='{"value": 9223372036854775001}')
    assert json.loads(done.stdout)["structuredContent"] == {"n": 9223372036854775001}


@pytest.mark.parametrize(
    ("words", "code", "said"),
    [
        (("fail",), 1, ""),
        (("refuse",), 1, "error -32601: Refused"),
        (("ecko",), 2, "Did you mean “echo”?"),
        (("echo", "text=a", "times=99"), 2, "times: must be at most 5"),
        (("echo", "--args", "{oops"), 2, "--args is not valid JSON"),
        (("echo", "--timeout", "soon"), 2, "not a number of seconds"),
        (("die",), 3, "exited with code 3.\nfatal: out of cheese"),
        (("slow", "seconds=60", "--timeout", "2"), 3, "so the call was cancelled"),
    ],
)
def test_each_failure_has_its_exit_code_and_cause(cli, words, code, said):
    done = cli("call", *words, *QUIRKY)
    assert done.returncode == code
    assert said in done.stderr


def test_anyway_sends_what_the_schema_rules_out(cli):
    assert cli("call", "echo", "text=a", "times=6", "--anyway", *QUIRKY).stdout == "aaaaaa\n"


def test_a_server_must_be_named_once(cli):
    assert [cli("tools", *words).returncode for words in ((), ("--server", "x", *QUIRKY), ("--server", "x"))] == [2] * 3


def test_control_codes_never_reach_the_terminal(cli):
    assert cli("call", "echo", "text=\x1b[2Jhi", *QUIRKY).stdout == "\\x1b[2Jhi\n"


def test_a_secret_that_the_server_repeats_is_masked_except_in_json(cli, monkeypatch):
    monkeypatch.setenv("API_TOKEN", "fake-123456")
    shown, as_sent = cli("call", "env", *QUIRKY), cli("call", "env", "--json", *QUIRKY)
    assert (json.loads(shown.stdout)["env"]["API_TOKEN"], "--json" in shown.stderr) == ("[masked]", True)
    assert "fake-123456" in as_sent.stdout


def test_a_question_is_declined_when_nobody_can_answer(cli):
    done = cli("call", "ask", "method=elicitation/create", *QUIRKY)
    assert json.loads(done.stdout) == {"action": "decline"}
    assert "Who are you?" in done.stderr


@posix_only
def test_a_question_is_asked_at_a_terminal():
    import os
    import pty

    ours, theirs = pty.openpty()
    os.write(ours, b"y\n\nAda\n")  # the empty line is refused, since the name is required
    command = [sys.executable, "-m", "mcp_desk", "call", "ask", "method=elicitation/create", *QUIRKY, "stateless"]
    done = subprocess.run(command, stdin=theirs, capture_output=True, timeout=60)
    os.close(ours)
    os.close(theirs)
    assert json.loads(done.stdout) == {"action": "accept", "content": {"name": "Ada"}}


@posix_only
@pytest.mark.parametrize("number", ["SIGINT", "SIGTERM"])
def test_an_interrupted_command_leaves_no_server(cli, number):
    command = [sys.executable, "-m", "mcp_desk", "call", "slow", "seconds=60", *QUIRKY]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as running:
        while "tools/call" not in cli("logs").stdout:
            assert running.poll() is None
        started = psutil.Process(running.pid).children()
        running.send_signal(getattr(signal, number))
        assert running.stderr.read() == b""
    assert running.returncode == 128 + getattr(signal, number)
    assert started
    asyncio.run(until(lambda: all(gone(process.pid) for process in started)))  # the guard follows a moment later


def test_the_command_line_never_imports_qt(cli, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    imports = cli("call", "echo", "text=a", *QUIRKY).stderr
    assert "mcp.client" in imports
    assert "PySide6" not in imports


def test_a_key_twice_in_args_is_refused(cli):
    done = cli("call", "echo", "--args", '{"text": "a", "text": "b"}', *QUIRKY)
    assert (done.returncode, done.stdout) == (2, "")
    assert 'has the key "text" twice' in done.stderr


def test_a_secret_in_a_mistyped_word_is_masked(cli):
    cli("add", "q", "-e", "API_TOKEN=abcdefgh123456", *QUIRKY)
    assert '"[masked]" is not an argument' in cli("call", "echo", "abcdefgh123456", "--server", "q").stderr
