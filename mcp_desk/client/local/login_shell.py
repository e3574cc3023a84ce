"""The PATH of the user's login shell. A dock or menu gives a program a bare one, without Homebrew, nvm or uv."""

import json
import os
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
lazy import asyncio
lazy import subprocess
lazy import tempfile
lazy from concurrent.futures import Future

from mcp_desk.base.dirs import Dirs
lazy from mcp_desk.base.threads import in_thread
lazy from mcp_desk.launcher.family import Family
lazy from mcp_desk.servers.launch import Launch

LIMIT = 5.0
"""Seconds for each way of asking."""

# Every shell can start this, whatever its own syntax. The answer goes to a file, so a profile may print what it likes.
_QUESTION = """/bin/sh -c 'printf %s "$PATH" > "$MCP_DESK_ANSWER"'"""
_WHOLE_QUESTION = """/bin/sh -c '"$MCP_DESK_PYTHON" -ISc "$MCP_DESK_CODE" > "$MCP_DESK_ANSWER"'"""
_TELL_ALL = "import json, os; print(json.dumps(dict(os.environ)))"

_asked: list[Future[str]] = []  # the PATH is the process's own, so this is too


def in_terminal(dirs: Dirs) -> bool:
    # A desktop session that was started from a text console hands that console's TERM down.
    return dirs.env.get("TERM", "") not in ("", "dumb", "linux", "unknown")


def ask(dirs: Dirs) -> None:
    """Begin in the background, unless we were started from a terminal, whose PATH is the one that the user means."""
    if dirs.system != "windows" and not in_terminal(dirs):
        _asked.append(in_thread(lambda: path_of_shell(dirs)))


async def adopted() -> None:
    """After this our own PATH has the shell's folders first. It is changed here since other threads may not."""
    if _asked:
        question = _asked[0]
        path = question.result() if question.done() else await asyncio.wrap_future(question)
        _asked.clear()
        folders = (*path.split(os.pathsep), *os.environ.get("PATH", os.defpath).split(os.pathsep))
        os.environ["PATH"] = os.pathsep.join(dict.fromkeys(filter(None, folders)))


def path_of_shell(dirs: Dirs) -> str:
    """Empty if the shell does not say."""
    return _answer(dirs, _QUESTION)


def environment_of_shell(dirs: Dirs) -> dict[str, str]:
    """All that the shell's profiles make of `dirs.env`. Empty if the shell does not say."""
    asking = {**dirs.env, "MCP_DESK_PYTHON": sys.executable, "MCP_DESK_CODE": _TELL_ALL}
    told = json.loads(_answer(replace(dirs, env=asking), _WHOLE_QUESTION) or "{}")
    return {name: value for name, value in told.items() if not name.startswith("MCP_DESK_")}


def _answer(dirs: Dirs, question: str) -> str:
    if sys.platform == "win32":
        return ""
    import pwd

    with suppress(OSError, KeyError), tempfile.TemporaryDirectory() as folder:
        shell, answer = dirs.env.get("SHELL") or pwd.getpwuid(os.getuid()).pw_shell, Path(folder, "path")
        answer.touch()
        # Version managers set themselves up in the interactive profile, but that may also wait or start tmux.
        for flags in (("-l", "-i"), ("-l",)):
            env = {**dirs.env, "MCP_DESK_ANSWER": str(answer)}
            family = Family(Launch(shell, (*flags, "-c", question), env, dirs.home), subprocess.DEVNULL)
            try:
                family.leader.wait(LIMIT)
                family.disown()  # an agent that the profile started is the user's
            except subprocess.TimeoutExpired:
                family.end(force=True)
                family.leader.wait()
                family.clear_up(0.1)
            if told := os.fsdecode(answer.read_bytes()):
                return told
    return ""
