"""A running host that saves over edits: finding it, asking it to quit, and opening it again. It is never killed."""

import os
import re
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path, PureWindowsPath

import psutil

from mcp_desk.base.errors import FileError
from mcp_desk.hosts.table import Host

QUIT_SECONDS = 20

# Claude Desktop carries a copy of the Claude Code command line, whose program has the same name.
_COMMAND_LINE = re.compile(r"/claude-code[^/]*/|/\.local/(bin|share/claude)/|/node_modules/\.bin/", re.IGNORECASE)
# Electron runs its renderers and its Node scripts with the app's own program.
_HELPER = re.compile(r"^--type=|\.[cm]?js$")
_PACKAGE = re.compile(r"/WindowsApps/(?P<name>[^_/]+)_[^/]*_(?P<publisher>[^_/]+)/", re.IGNORECASE)

_signalled: set[psutil.Process] = set()  # Electron quits in good order at the first SIGTERM, and dies at the second


def is_app(host: Host, program: str, args: list[str]) -> bool:
    """Whether a process is the app itself."""
    program = program.replace("\\", "/")
    named = re.search(host.overwriter, program, re.IGNORECASE) and not _COMMAND_LINE.search(program)
    return bool(named) and not any(map(_HELPER.search, args))


def opening_command(system: str, program: str, args: list[str], env: dict[str, str]) -> list[str]:
    if system == "macos" and (bundle := _bundle(program)):
        return ["/usr/bin/open", bundle]
    if system == "windows" and (package := _PACKAGE.search(program.replace("\\", "/"))):
        # Started by its path, a packaged app would lack its identity and read another file.
        explorer = PureWindowsPath(env.get("SYSTEMROOT", r"C:\Windows"), "explorer.exe")
        return [str(explorer), rf"shell:AppsFolder\{package['name']}_{package['publisher']}!{package['name']}"]
    # An AppImage's program is on a mount that goes with it. A link that once opened the app must not be followed twice.
    mounted = "/.mount_" in program and env.get("APPIMAGE")
    return [mounted or program, *(arg for arg in args if arg and "://" not in arg)]


class RunningApp:
    def __init__(self, host: Host, processes: list[psutil.Process], system: str) -> None:
        self.host, self._processes, self._system = host, processes, system
        first = processes[0]
        self._program, self._env = first.exe(), dict(os.environ)
        with suppress(psutil.Error, OSError):
            self._env |= {name: value for name, value in first.environ().items() if name}
        self._command = opening_command(system, self._program, first.cmdline()[1:], self._env)

    @classmethod
    def find(cls, host: Host, system: str) -> RunningApp | None:
        """Only this user's: another's copy has files of its own."""
        if not host.overwriter:
            return None
        found, user = [], psutil.Process().username()
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):  # not every process lets itself be asked
                program = process.exe()
                if is_app(host, program, []) and is_app(host, program, process.cmdline()[1:]):
                    found += [process] if process.username() == user and alive(process) else []
        with suppress(psutil.Error, OSError):
            return cls(host, found, system) if found else None
        return None

    def quit(self) -> None:
        deadline = time.monotonic() + QUIT_SECONDS
        with suppress(psutil.Error, OSError, subprocess.TimeoutExpired):  # the user can still quit it while we wait
            self._ask_to_quit()
        while any(map(alive, self._processes)):
            if time.monotonic() > deadline:
                raise FileError(
                    f"{self.host.name} did not quit within {QUIT_SECONDS} seconds, so nothing was written. It may be "
                    "asking you something. Quit it from its menu or tray icon, then try again."
                )
            time.sleep(0.05)

    def open(self) -> str:
        """Says how it went, in a sentence."""
        nowhere = subprocess.DEVNULL
        try:
            subprocess.Popen(
                self._command,
                env=self._env,
                cwd=Path.home(),
                stdin=nowhere,
                stdout=nowhere,
                stderr=nowhere,
                start_new_session=True,
                creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
            )
        except OSError as error:
            return f"{self.host.name} has quit, but could not be opened again ({error.strerror}). Open it yourself."
        return f"{self.host.name} was restarted."

    def _ask_to_quit(self) -> None:
        if sys.platform == "win32":
            _end_session({process.pid for process in self._processes})
        elif self._system == "macos" and (bundle := _bundle(self._program)):
            script = ("-e", "on run argv", "-e", "tell application (item 1 of argv) to quit", "-e", "end run")
            subprocess.run(["/usr/bin/osascript", *script, bundle], capture_output=True, timeout=QUIT_SECONDS)
        else:
            for process in set(self._processes) - _signalled:
                _signalled.add(process)
                process.terminate()


def _bundle(program: str) -> str:
    return program.rpartition("/Contents/MacOS/")[0]


def alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and (sys.platform == "win32" or process.status() != psutil.STATUS_ZOMBIE)
    return False


if sys.platform == "win32":
    import pywintypes
    import win32con
    import win32gui
    import win32process

    def _end_session(pids: set[int]) -> None:
        """Ask as an installer does. Closing the window would only hide the app in the tray."""
        windows: list[int] = []
        close_app = 1

        def note(window: int, _: object) -> bool:
            if win32process.GetWindowThreadProcessId(window)[1] in pids:
                windows.append(window)
            return True

        def send(window: int, message: int, ending: bool) -> bool:
            with suppress(pywintypes.error):  # the window has gone, or does not answer
                flags = win32con.SMTO_ABORTIFHUNG
                return bool(win32gui.SendMessageTimeout(window, message, int(ending), close_app, flags, 2000)[1])
            return True

        win32gui.EnumWindows(note, None)
        willing = all(send(window, win32con.WM_QUERYENDSESSION, False) for window in windows)
        for window in windows:
            send(window, win32con.WM_ENDSESSION, willing)
