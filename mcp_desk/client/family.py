"""A server's process together with all that it starts, so that stopping one stops them all."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from mcp_desk.base.errors import ServerError
from mcp_desk.servers.launch import Launch

if TYPE_CHECKING:
    import psutil

_PIPES: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


def members(pid: int) -> list["psutil.Process"]:
    """A process and its descendants; empty if it has gone."""
    import psutil

    try:
        leader = psutil.Process(pid)
        return [leader, *leader.children(recursive=True)]
    except psutil.Error:
        return []


def memory_of(pid: int) -> int:
    """Resident bytes of a whole family."""
    import psutil

    total = 0
    for member in members(pid):
        with suppress(psutil.Error):
            total += member.memory_info().rss
    return total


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
            import psutil

            self._job = win32job.CreateJobObject(None, "")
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
                **_PIPES,
            )
            handle = win32api.OpenProcess(win32con.PROCESS_ALL_ACCESS, False, self.leader.pid)
            win32job.AssignProcessToJobObject(self._job, handle)
            psutil.Process(self.leader.pid).resume()

        def take_roll(self) -> None:
            """The job keeps its own."""

        def end(self, *, force: bool) -> None:
            win32job.TerminateJobObject(self._job, 1)

else:

    class Family:
        """A process group, and any descendants that were seen to have left it."""

        def __init__(self, launch: Launch) -> None:
            self.leader: subprocess.Popen[bytes] = subprocess.Popen(
                [launch.program, *launch.args], env=launch.env, cwd=launch.cwd, start_new_session=True, **_PIPES
            )
            self._roll: list[psutil.Process] = []

        def take_roll(self) -> None:
            """Note the descendants while their parent lives: afterwards nothing ties them to it."""
            self._roll = members(self.leader.pid)[1:]

        def end(self, *, force: bool) -> None:
            import psutil

            number = signal.SIGKILL if force else signal.SIGTERM
            with suppress(OSError):
                os.killpg(self.leader.pid, number)
            for member in self._roll:
                with suppress(psutil.Error, OSError):
                    if os.getpgid(member.pid) != self.leader.pid:
                        member.send_signal(number)
