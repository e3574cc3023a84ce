"""A server's process together with all that it starts, so that stopping one stops them all."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

lazy import psutil

from mcp_desk.base.errors import ServerError
from mcp_desk.launcher.guard import GUARD, MARK
from mcp_desk.servers.launch import Launch
lazy from mcp_desk.launcher.kin import Kin

MAX_MESSAGE = 256 * 2**20
MAX_STDERR_LINE = 2**20
GRACE = 2.0
"""Seconds that a server gets to exit after its stdin closes, and again after it is asked to terminate."""


def batch_command_line(launch: Launch) -> str:
    """The cmd.exe line that hands a .cmd or .bat file exactly these arguments.

    Windows can run such a file only through cmd.exe, whose quoting differs from that of other programs.
    """
    words = []
    for word in (launch.program, *launch.args):
        if "\n" in word or "\r" in word:
            raise ServerError(f"Windows cannot pass a line break to {launch.program}. Take it out of the arguments.")
        if not word.replace("-", "").replace(".", "").isalnum():
            # A backslash before a quote is doubled for the program that the script hands its arguments to.
            parts = (part + "\\" * (len(part) - len(part.rstrip("\\"))) for part in word.split('"'))
            word = '"' + '""'.join(parts).replace("%", "%%cd:~,%") + '"'  # an empty expansion breaks up %NAME%
        words.append(word)
    return f'cmd.exe /d /e:on /v:off /s /c "{" ".join(words)}"'


if sys.platform == "win32":
    import win32api
    import win32con
    import win32job

    class Family:
        """A Job Object. Windows ends its members when we close it, or die."""

        def __init__(self, launch: Launch) -> None:
            self._job: int = win32job.CreateJobObject(None, "")  # type: ignore[func-returns-value, assignment]
            limits = win32job.QueryInformationJobObject(self._job, win32job.JobObjectExtendedLimitInformation)
            limits["BasicLimitInformation"]["LimitFlags"] |= win32job.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
            win32job.SetInformationJobObject(self._job, win32job.JobObjectExtendedLimitInformation, limits)
            batch = launch.program.lower().endswith((".cmd", ".bat"))
            self.leader: subprocess.Popen[bytes] = subprocess.Popen(
                batch_command_line(launch) if batch else [launch.program, *launch.args],
                executable=f"{win32api.GetSystemDirectory()}\\cmd.exe" if batch else None,
                env=launch.env,
                cwd=launch.cwd,
                # Suspended until it is in the job, or its first children would be outside it.
                creationflags=subprocess.CREATE_NO_WINDOW | win32con.CREATE_SUSPENDED,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
            )
            try:
                handle = win32api.OpenProcess(win32con.PROCESS_ALL_ACCESS, False, self.leader.pid)
                win32job.AssignProcessToJobObject(self._job, handle)
            except win32api.error as error:
                self.leader.kill()
                raise OSError(0, error.strerror) from error
            psutil.Process(self.leader.pid).resume()

        def take_roll(self) -> None:
            """The job keeps its own."""

        def end(self, *, force: bool) -> None:
            win32job.TerminateJobObject(self._job, 1)

        def clear_up(self, patience: float) -> None:
            self.end(force=True)

else:

    class Family:
        """A session, its descendants, and whatever carries its mark. The guard ends it if we die."""

        def __init__(self, launch: Launch, streams: int = subprocess.PIPE) -> None:
            self._mark = os.urandom(6).hex()
            self._lock = threading.Lock()
            self._kin: Kin | None = None
            GUARD.add(self._mark)
            try:
                self.leader: subprocess.Popen[bytes] = subprocess.Popen(
                    [launch.program, *launch.args],
                    env={**launch.env, MARK: self._mark},
                    cwd=launch.cwd,
                    start_new_session=True,
                    stdin=streams,
                    stdout=streams,
                    stderr=streams,
                )
            except BaseException:
                self.disown()
                raise
            GUARD.add(self._mark, self.leader.pid)

        def take_roll(self) -> None:
            """Note the descendants while their parent lives: afterwards some have no tie to it."""
            with self._members() as kin:
                kin.find(GUARD.leaders())

        def end(self, *, force: bool) -> None:
            with self._members() as kin:
                kin.find(GUARD.leaders())
                kin.send(signal.SIGKILL if force else signal.SIGTERM)

        def clear_up(self, patience: float) -> None:
            """End what the leader has left behind. Blocks until that is gone."""
            with self._members() as kin:
                kin.end(patience, GUARD.leaders())
            self.disown()

        def disown(self) -> None:
            GUARD.remove(self._mark)

        @contextmanager
        def _members(self) -> Iterator[Kin]:
            with self._lock:
                self._kin = self._kin or Kin({self._mark}, {self.leader.pid}, psutil.Process().create_time())
                if self.leader.returncode is not None and psutil.pid_exists(self.leader.pid):
                    self._kin.sessions.clear()  # the number has passed to another process
                yield self._kin


def start_family(launch: Launch) -> Family:
    """Raises `ServerError` with the cause if it does not start."""
    try:
        return Family(launch)
    except (OSError, ValueError) as error:
        raise ServerError(_why_not_started(launch, error)) from error


def describe_exit(code: int) -> str:
    """As in "the server ..."."""
    if code < 0:
        name = signal.Signals(-code).name if -code in set(signal.Signals) else f"signal {-code}"
        return f"was ended by {name}"
    return f"exited with code {code:#x}" if code >= 0xC0000000 else f"exited with code {code}"


def _why_not_started(launch: Launch, error: OSError | ValueError) -> str:
    if isinstance(error, FileNotFoundError):  # the program itself was found a moment ago
        return (
            f"{launch.program} could not start, because the interpreter named on its first line (#!) does not exist. "
            "Reinstall it, or check that line and its line ending."
        )
    cause = getattr(error, "strerror", None) or error
    return f"{launch.program} could not start: {cause}. If it is a script, start it through its interpreter."
