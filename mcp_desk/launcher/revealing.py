"""Reads secrets in a short-lived process, since a keychain's libraries would nearly double the launcher's memory."""

import json
import os
import subprocess
import sys
import threading

from mcp_desk.base.errors import DeskError, FileError, ServerError
from mcp_desk.launcher.command import dirs_at
from mcp_desk.launcher.pipes import STDIN, STDOUT, blocks, chunks, write_all
from mcp_desk.servers.installation import module_command
from mcp_desk.servers.vault import reveal
lazy from mcp_desk.servers.keychain import Keychain


def values_of(references: list[str], home: str) -> dict[str, str]:
    """Raises `DeskError`. This may wait for the user to unlock the keychain."""
    command = module_command(__name__, home, *references)
    try:
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        ) as reader:
            assert reader.stdout
            answer = json.loads(next(blocks(chunks(reader.stdout.fileno()), sys.maxsize), b""))
    except (OSError, ValueError) as error:
        raise FileError("The process that reads the keychain gave no answer. Try again.", repr(error)) from error
    if "values" not in answer:
        raise (ServerError if answer["missing"] else FileError)(answer["message"], answer["detail"])
    return dict(zip(references, answer["values"], strict=True))


def _answer(home: str, *references: str) -> None:
    answer: dict[str, object]
    try:
        keychain = Keychain(dirs_at(home))
        answer = {"values": [reveal(reference, keychain, set()) for reference in references]}
    except DeskError as error:
        answer = {"missing": isinstance(error, ServerError), "message": error.message, "detail": error.detail}
    write_all(STDOUT, json.dumps(answer).encode() + b"\n")


def _end_with_the_launcher() -> None:
    """Or a prompt to unlock the keychain would keep this process for ever."""
    next(chunks(STDIN), None)
    os._exit(1)


if __name__ == "__main__":
    if sys.platform != "win32":  # there a waiting read of stdin blocks imports, and the keychain never prompts
        threading.Thread(target=_end_with_the_launcher, daemon=True).start()
    _answer(*sys.argv[1:])
    os._exit(0)
