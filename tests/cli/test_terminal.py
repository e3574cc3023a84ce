import json
import os
import subprocess
import sys

import pytest

from tests.support import fixture_server, posix_only

pytestmark = posix_only

DESK = (sys.executable, "-m", "mcp_desk")


@pytest.fixture
def terminal():
    """The keyboard's end, and the program's."""
    ends = os.openpty()
    yield ends
    for end in ends:
        os.close(end)


def test_an_answer_in_another_encoding_cancels_the_question(terminal, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "utf-8:strict")
    server = fixture_server("quirky")
    keyboard, stdin = terminal
    os.write(keyboard, b"y\nRen\xe9e\n")
    command = [*DESK, "call", "ask", "method=elicitation/create", "--", server.command, *server.args]
    done = subprocess.run(command, stdin=stdin, capture_output=True, timeout=20)
    assert json.loads(done.stdout) == {"action": "cancel"}
    assert b"Check the terminal's encoding" in done.stderr


def test_ending_the_input_at_a_secret_prompt_adds_nothing(terminal, desk):
    command = [*DESK, "add", "notes", "--secret", "API_KEY", "--", "run"]
    keyboard, stdin = terminal
    with subprocess.Popen(command, stdin=stdin, stderr=subprocess.PIPE, start_new_session=True) as running:
        assert running.stderr.read(9) == b"API_KEY: "  # the prompt discards what was typed before it
        os.write(keyboard, b"\x04")
        said = running.stderr.read()
    assert running.returncode == 2 and b"API_KEY is empty" in said
    assert not desk.library.servers()
