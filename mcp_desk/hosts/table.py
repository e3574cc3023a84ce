"""The hosts, one row of data each. A row needs its first five fields; the rest have defaults that work."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from mcp_desk.base.dirs import Dirs
from mcp_desk.hosts import habits, paths, switches
from mcp_desk.hosts.entries import dialects
from mcp_desk.hosts.entries.dialect import Dialect
from mcp_desk.hosts.formats.editor import Editor, Keys
from mcp_desk.hosts.formats.json_editor import JsonEditor
from mcp_desk.hosts.formats.toml_editor import TomlEditor
from mcp_desk.hosts.formats.yaml_editor import YamlEditor
from mcp_desk.hosts.habits import Habits
from mcp_desk.hosts.switches import Switches

_JSON, _USUAL = JsonEditor(spelling=True), Habits()


@dataclass(frozen=True, eq=False, repr=False)
class Host:
    """An app that starts servers. It is equal only to itself."""

    id: str
    name: str
    user_files: Callable[[Dirs], list[Path]]
    """The files that it may read, the one that wins first."""
    dialect: Dialect
    next_step: str
    """What makes it notice a change."""
    project_files: tuple[str, ...] = ()
    project_step: str = ""
    """What it needs before it uses a project's file."""
    private_at: str = ""
    """The key under which the user's file has, for each project, servers that are not shared."""
    starts_in_project: bool = False
    """A relative path in a project's file is one in that project."""
    servers_at: Keys = ("mcpServers",)
    editor: Editor = _JSON
    refuses: tuple[Literal["bom", "comment", "comma"], ...] = ()
    """It cannot read a file that has a byte order mark, a comment or a trailing comma."""
    wipes: bool = False
    """It saves an empty config over a file that it cannot read."""
    fragile: bool = False
    """One invalid entry makes it reject the whole file."""
    reserved: tuple[str, ...] = ()
    names: tuple[str, str] | None = None
    """A pattern for the names that are safe in it, and the same in words."""
    switches: Callable[[Dirs, Path | None], list[Switches]] = lambda dirs, project: []
    locks: bool = False
    """While it writes, it holds a folder named as the file plus ".lock"."""
    splits_command: bool = False
    """It splits a command at its spaces: a whole command line works, and on Windows a path with a space does not."""
    overwriter: str = ""
    """If it saves over edits made while it runs: a pattern for its program's path, with forward slashes."""
    app: str = ""
    """Its name in macOS's Applications folder."""
    programs: tuple[str, ...] = ()
    """What its processes are called, besides its ID."""
    habits: Habits = _USUAL
    signs: Callable[[Dirs], list[Path]] | None = None
    """What shows that it is installed, if the folder of its file does not."""
    other_files: Literal["read", "hidden", "older"] = "older"
    """Of its files, it reads them all; or the first hides the rest; or the rest are left from older versions."""
    mistaken_files: Callable[[Dirs], list[Path]] = lambda dirs: []
    """Where people put servers that it never reads."""
    trust: tuple[str, str, str] | None = None
    """If a project's file counts only once the user's has KEY.PROJECT.FIELD = VALUE: those three."""
    bare_servers: bool = False
    """In a project's file it also takes servers that stand under no key."""
    most_tools: int = 0
    """How many tools it is reported to take, over all its servers."""
    custom: bool = False
    """The user added it."""

    @property
    def strict(self) -> bool:
        return "comment" in self.refuses

    def installed(self, dirs: Dirs) -> bool:
        files = self.user_files(dirs)
        signs = [*files, *self.signs(dirs)] if self.signs else [file.parent for file in files]
        if self.app and dirs.system == "macos":
            signs += [folder / f"Applications/{self.app}.app" for folder in (Path("/"), dirs.home)]
        return self.custom or any(map(exists, signs))

    def user_file(self, dirs: Dirs) -> Path:
        return likeliest(self.user_files(dirs))


def likeliest(files: list[Path]) -> Path:
    """A file that exists comes first: making another that wins over it would hide the user's servers."""
    if len(files) == 1:
        return files[0]
    return next(iter([file for file in files if exists(file)] or [f for f in files if exists(f.parent)]), files[0])


def exists(path: Path) -> bool:
    try:
        return path.exists()
    except OSError:  # a folder that cannot be entered; reading the file says so
        return True


def _at_home(*files: str) -> Callable[[Dirs], list[Path]]:
    return lambda dirs: [dirs.home / file for file in files]


_WORD = (r"[A-Za-z0-9_-]+", "letters, digits, “-” and “_”")

CLAUDE_DESKTOP = Host(
    "claude-desktop",
    "Claude Desktop",
    paths.claude_desktop,
    dialects.CLAUDE_DESKTOP,
    "Claude Desktop reads the file when it next starts.",
    refuses=("bom", "comment", "comma"),
    wipes=True,
    other_files="hidden",
    overwriter=r"/Claude\.app/Contents/MacOS/Claude$|/(AnthropicClaude/|WindowsApps/Claude_).*claude\.exe$"
    r"|/claude-desktop(/.*)?/(claude|electron)$|/claude-desktop$",
    app="Claude",
    habits=habits.CLAUDE_DESKTOP,
)
CURSOR = Host(
    "cursor",
    "Cursor",
    _at_home(".cursor/mcp.json"),
    dialects.CURSOR,
    "Cursor notices by itself; if not, reload its window.",
    (".cursor/mcp.json",),
    splits_command=True,
    mistaken_files=lambda dirs: [paths.app_folder(dirs) / "Cursor/mcp.json"],
    most_tools=40,
    app="Cursor",
    programs=("cursor-agent",),
    habits=habits.CURSOR,
)

HOSTS = (
    CLAUDE_DESKTOP,
    CURSOR,
    Host(
        "claude-code",
        "Claude Code",
        paths.claude_code,
        dialects.CLAUDE_CODE,
        "Claude Code reads the file when it next starts.",
        (".mcp.json",),
        "Claude Code asks before it first uses a project’s server.",
        private_at="projects",
        starts_in_project=True,
        refuses=("comment", "comma"),
        reserved=("workspace", "claude-in-chrome", "computer-use", "Claude Preview", "Claude Browser"),
        switches=switches.claude_code,
        mistaken_files=lambda dirs: [paths.claude_code_folder(dirs) / "settings.json"],
        signs=lambda dirs: [paths.claude_code_folder(dirs)],
        programs=("claude",),
        habits=habits.CLAUDE_CODE,
    ),
    Host(
        "vscode",
        "VS Code",
        lambda dirs: [paths.app_folder(dirs) / "Code/User/mcp.json"],
        dialects.VSCODE,
        "In VS Code, start or restart the server from “MCP: List Servers”.",
        (".vscode/mcp.json",),
        servers_at=("servers",),
        most_tools=128,
        app="Visual Studio Code",
        programs=("code", "code-insiders"),
        habits=habits.VSCODE,
    ),
    Host(
        "copilot",
        "Copilot CLI",
        lambda dirs: [paths.copilot_folder(dirs) / "mcp-config.json"],
        dialects.COPILOT,
        "Copilot CLI reads the file when it next starts.",
        (".mcp.json", ".github/mcp.json"),
        starts_in_project=True,
        names=_WORD,
        switches=switches.copilot,
        bare_servers=True,
        other_files="read",
        habits=habits.COPILOT,
    ),
    Host(
        "codex",
        "Codex",
        lambda dirs: [paths.moved(dirs, "CODEX_HOME", ".codex") / "config.toml"],
        dialects.CODEX,
        "Codex reads the file when it next starts.",
        (".codex/config.toml",),
        "Codex uses a project’s file only once you trust the project.",
        servers_at=("mcp_servers",),
        editor=TomlEditor(),
        fragile=True,
        names=_WORD,
        trust=("projects", "trust_level", "trusted"),
        app="Codex",
        habits=habits.CODEX,
    ),
    Host(
        "gemini",
        "Gemini CLI",
        lambda dirs: [paths.gemini_folder(dirs) / "settings.json"],
        dialects.GEMINI,
        "Gemini CLI reads the file when it next starts, and runs servers only in a folder that you trust.",
        (".gemini/settings.json",),
        starts_in_project=True,
        refuses=("bom", "comma"),
        names=(r"[A-Za-z0-9.-]+", "letters, digits and “-”"),
        switches=switches.gemini,
        signs=lambda dirs: [paths.gemini_folder(dirs) / "tmp"],  # Antigravity has the same folder
        programs=("gemini-cli",),
        habits=habits.GEMINI,
    ),
    Host(
        "antigravity",
        "Antigravity",
        paths.antigravity,
        dialects.ANTIGRAVITY,
        "Antigravity reads the file when it next starts.",
        (".agents/mcp_config.json",),
        most_tools=50,
        app="Antigravity",
    ),
    Host(
        "devin",
        "Devin Desktop",
        paths.devin,
        dialects.DEVIN,
        "In Devin Desktop, refresh the list of MCP servers, or restart it.",
        (".devin/mcp_config.json",),
        most_tools=100,
        app="Windsurf",
        programs=("windsurf",),
    ),
    Host(
        "zed",
        "Zed",
        paths.zed,
        dialects.ZED,
        "If Zed does not notice by itself, restart it.",
        (".zed/settings.json",),
        servers_at=("context_servers",),
        app="Zed",
        programs=("zed-editor",),
        habits=habits.ZED,
    ),
    Host(
        "cline",
        "Cline",
        paths.cline,
        dialects.CLINE,
        "Cline notices by itself.",
        refuses=("bom", "comment", "comma"),
        fragile=True,
        locks=True,
        habits=habits.CLINE,
    ),
    Host(
        "kiro",
        "Kiro",
        _at_home(".kiro/settings/mcp.json"),
        dialects.KIRO,
        "Kiro notices by itself; if not, restart it.",
        (".kiro/settings/mcp.json",),
        app="Kiro",
        signs=_at_home(".kiro"),
        programs=("kiro-cli",),
    ),
    Host(
        "opencode",
        "OpenCode",
        paths.opencode,
        dialects.OPENCODE,
        "OpenCode reads the file when it next starts.",
        ("opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"),
        starts_in_project=True,
        servers_at=("mcp",),
        fragile=True,
        other_files="read",
        app="OpenCode",
        habits=habits.OPENCODE,
    ),
    Host(
        "goose",
        "Goose",
        paths.goose,
        dialects.GOOSE,
        "Goose reads the file when it next starts.",
        servers_at=("extensions",),
        editor=YamlEditor(),
        app="Goose",
        programs=("goosed",),
        habits=habits.GOOSE,
    ),
    Host(
        "lm-studio",
        "LM Studio",
        _at_home(".lmstudio/mcp.json", ".cache/lm-studio/mcp.json"),
        dialects.LM_STUDIO,
        "If LM Studio does not notice by itself, restart it.",
        app="LM Studio",
        programs=("lm studio",),
        habits=habits.LM_STUDIO,
    ),
)
