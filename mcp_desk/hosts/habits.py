"""How each host starts a server, which is how Doctor tests one."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Literal, NamedTuple

from mcp_desk.base.dirs import Dirs, System
from mcp_desk.hosts.paths import app_folder, moved

Logs = Callable[[Dirs], list[tuple[Path, str]]]
"""Folders, each with a glob. NAME in it stands for the server, and a file without it is about all servers."""


class LimitKey(NamedTuple):
    key: str
    per_second: int = 1


class Habits(NamedTuple):
    """The defaults are those of an editor that asks the login shell, as VS Code and its offspring do."""

    origin: Literal["desktop", "shell", "terminal"] = "shell"
    """Where its own environment comes from: the desktop, a login shell that it asks, or the terminal that it is in."""
    passes: str = ".*"
    """A pattern for the variables that a server inherits from it."""
    from_root: bool = False
    """Its servers start in / or System32, and not in the project or the home folder."""
    start_limit: float = 60.0
    """Seconds. The default is that of the TypeScript SDK."""
    limit_known: bool = False
    """It was seen in the real host or in its code."""
    limit_keys: tuple[LimitKey, ...] = ()
    """With which an entry sets its own limit."""
    limit_variable: str = ""
    """Sets the limit for all entries, in milliseconds."""
    unset_is_empty: bool = False
    """If not, the placeholder of a variable that is not set stays as it is."""
    folder_variable: str = ""
    """It tells a server its folder by this variable."""
    stateless: bool | None = None
    """Whether it speaks the stateless revisions. None if that is not known."""
    logs: Logs = lambda dirs: []

    def lets_through(self, name: str) -> bool:
        return bool(re.fullmatch(self.passes, name))


_SDK = (
    "HOME|LOGNAME|PATH|SHELL|TERM|USER|APPDATA|HOMEDRIVE|HOMEPATH|LOCALAPPDATA|PROCESSOR_ARCHITECTURE|PROGRAMFILES"
    "|SYSTEMDRIVE|SYSTEMROOT|TEMP|USERNAME|USERPROFILE"
    "|LOGONSERVER|USERDOMAIN|WINDIR"  # Node adds these on Windows
)
_CODEX = (
    rf"{_SDK}|LANG|LC_ALL|TMPDIR|TZ|__CF_USER_TEXT_ENCODING|PATHEXT|COMSPEC|PROGRAMFILES\(X86\)|PROGRAMW6432"
    "|PROGRAMDATA|TMP|POWERSHELL|PWSH"
)
_GEMINI = (
    "(?i)GEMINI_CLI_.*|(?!.*(TOKEN|SECRET|PASSWORD|PASSWD|KEY|AUTH|CREDENTIAL|CREDS|PRIVATE|CERT)"
    "|(CLIENT_ID|DB_URI|CONNECTION_STRING|DATABASE_URL|AWS_DEFAULT_REGION|AZURE_(CLIENT|TENANT)_ID|SLACK_WEBHOOK_URL"
    "|TWILIO_ACCOUNT_SID|GOOGLE_CLOUD_(PROJECT|ACCOUNT)|FIREBASE_PROJECT_ID)$).*"
)

DESKTOP_PATH: dict[System, tuple[str, ...]] = {
    # The last four are what the Dock gives. Claude Desktop adds the others.
    "macos": ("/usr/local/bin", "/opt/homebrew/bin", "/opt/local/bin", "/usr/bin", "/bin", "/usr/sbin", "/sbin"),
    # A desktop session reads ~/.profile, but not the interactive profile in which version managers set themselves up.
    "linux": (".local/bin", "bin", "/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/bin", "/snap/bin"),
    "windows": (),  # it is in the registry
}
"""A relative folder is in the home folder, and counts only if a login profile names it."""


def _by_system(dirs: Dirs, macos: str, windows: str, linux: Path) -> Path:
    local = moved(dirs, "LOCALAPPDATA", "AppData/Local")
    return {"macos": dirs.home / macos, "windows": local / windows, "linux": linux}[dirs.system]


def _data(dirs: Dirs) -> Path:
    return moved(dirs, "XDG_DATA_HOME", ".local/share")


def _claude_desktop_logs(dirs: Dirs) -> list[tuple[Path, str]]:
    file, usual = "mcp-server-NAME.log", app_folder(dirs) / "Claude/logs"
    logs = [(_by_system(dirs, "Library/Logs/Claude", "Claude/logs", usual), file)]
    if dirs.system == "windows":
        packages = moved(dirs, "LOCALAPPDATA", "AppData/Local") / "Packages"
        logs += [(usual, file), (packages, f"Claude_*/LocalCache/*/Claude/logs/{file}")]
    return logs


def _claude_code_logs(dirs: Dirs) -> list[tuple[Path, str]]:
    name = "claude-cli-nodejs"
    folder = _by_system(dirs, f"Library/Caches/{name}", f"{name}/Cache", moved(dirs, "XDG_CACHE_HOME", ".cache") / name)
    return [(folder, "*/mcp-logs-NAME/*")]


def _cursor_logs(dirs: Dirs) -> list[tuple[Path, str]]:
    older = (f"*/window*/exthost/anysphere.cursor-mcp/MCP {scope}-NAME.log" for scope in ("user", "project-*"))
    newer = (f"*/{window}mcp-server-user-NAME{end}.log" for window in ("", "window*/") for end in ("", ".*"))
    return [(app_folder(dirs) / "Cursor/logs", pattern) for pattern in (*older, *newer)]


def _zed_logs(dirs: Dirs) -> list[tuple[Path, str]]:
    return [(_by_system(dirs, "Library/Logs/Zed", "Zed/logs", _data(dirs) / "zed/logs"), "Zed.log")]


_TIMEOUT, _TIMEOUT_MS = (LimitKey("timeout"),), (LimitKey("timeout", 1000),)
CLAUDE_DESKTOP = Habits("desktop", _SDK, from_root=True, logs=_claude_desktop_logs)
LM_STUDIO = Habits("desktop", _SDK)
CURSOR = Habits(unset_is_empty=True, logs=_cursor_logs)
VSCODE = Habits(
    unset_is_empty=True, logs=lambda dirs: [(app_folder(dirs) / "Code/logs", "*/window*/mcpServer.*.NAME.log")]
)
ZED = Habits(logs=_zed_logs)
CLINE = Habits(passes=_SDK, limit_keys=_TIMEOUT)
CLAUDE_CODE = Habits(
    "terminal",
    start_limit=30,
    limit_known=True,
    limit_variable="MCP_TIMEOUT",
    folder_variable="CLAUDE_PROJECT_DIR",
    stateless=True,
    logs=_claude_code_logs,
)
COPILOT = Habits("terminal")
CODEX = Habits(
    "terminal",
    passes=_CODEX,
    start_limit=30,
    limit_keys=(LimitKey("startup_timeout_sec"), LimitKey("startup_timeout_ms", 1000)),
    stateless=True,
)
GEMINI = Habits("terminal", passes=_GEMINI, start_limit=600, limit_known=True, stateless=False, limit_keys=_TIMEOUT_MS)
OPENCODE = Habits(
    "terminal",
    start_limit=30,
    limit_keys=_TIMEOUT_MS,
    unset_is_empty=True,
    stateless=False,
    logs=lambda dirs: [(_data(dirs) / "opencode/log", "*.log")],
)
GOOSE = Habits("terminal", start_limit=300, limit_keys=_TIMEOUT)
