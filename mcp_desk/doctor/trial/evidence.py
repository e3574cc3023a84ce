"""The best that can be found out about a host's environment, by looking at the running host or asking the shell."""

import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import psutil

from mcp_desk.client.local.login_shell import environment_of_shell, in_terminal
from mcp_desk.doctor.trial.surroundings import Surroundings, given, of_the_desktop, surroundings
from mcp_desk.hosts.config import Place
from mcp_desk.hosts.live import recognising
from mcp_desk.launcher.guard import MARK


def best_surroundings(place: Place) -> Surroundings:
    """It may take seconds."""
    dirs, origin = place.dirs, place.host.habits.origin
    if running := of_running_host(place, psutil.process_iter() if _is_accounts_home(dirs.home) else ()):
        return running
    if origin == "shell" or (origin == "terminal" and not in_terminal(dirs)):
        # Not from our own environment: a terminal may have a virtual environment or a Node that the profile lacks.
        desktop = of_the_desktop(dirs)
        if dirs.system == "windows":
            return given(place, desktop, "the PATH in Windows’ settings", certain=False)
        if shell := environment_of_shell(replace(dirs, env=desktop)):
            return given(place, shell, "your login shell", certain=True)
    return surroundings(place)


def of_running_host(place: Place, processes: Iterable[psutil.Process]) -> Surroundings | None:
    """From the youngest of this user's processes that is the host and starts its servers."""
    found, user = [], psutil.Process().username()
    for process in processes:
        with suppress(psutil.Error, OSError):
            words = recognising.words_of(process.cmdline())
            if recognising.host_of(process.exe(), words) is place.host and process.username() == user:
                env = {name: value for name, value in process.environ().items() if name and name != MARK}
                if _starts_servers(place, {name.upper(): value for name, value in env.items()}):
                    found.append((process.create_time(), process.pid, env))
    if not found:
        return None
    _, pid, env = max(found)
    source = f"the running {place.host.name} (pid {pid})"
    # What a desktop app adds to its PATH does not show in its process.
    return given(place, env, source, certain=place.host.habits.origin != "desktop" or sys.platform == "win32")


def _starts_servers(place: Place, env: dict[str, str]) -> bool:
    """A process shows the environment that it began with, and not what it has learned from a shell since."""
    origin = place.host.habits.origin
    if "PATH" not in env:
        return False
    if origin == "desktop" or sys.platform == "win32":
        return True
    return "TERM" in env if origin == "terminal" else env.get("VSCODE_CRASH_REPORTER_PROCESS_TYPE") == "extensionHost"


def _is_accounts_home(home: Path) -> bool:
    """With another home folder, the hosts that are running read other files than the ones under test."""
    if sys.platform == "win32":
        import win32api
        import win32profile
        import win32security

        token = win32security.OpenProcessToken(win32api.GetCurrentProcess(), win32security.TOKEN_QUERY)
        return home == Path(win32profile.GetUserProfileDirectory(token))
    import pwd

    with suppress(KeyError):
        return home == Path(pwd.getpwuid(os.getuid()).pw_dir)
    return False
