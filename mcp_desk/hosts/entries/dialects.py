"""Each host's way to spell a server."""

from dataclasses import replace

from mcp_desk.hosts.entries import shapes
from mcp_desk.hosts.entries.dialect import Dialect

_LOCAL = {"command": "command", "args": "args", "env": "env"}
_BOTH = _LOCAL | {"url": "url", "headers": "headers"}
_ALL = _BOTH | {"cwd": "cwd"}
_DISABLED, _NOT_ENABLED = ("disabled", True), ("enabled", False)
_FILE = r"\{file:[^}]*\}"

CLAUDE_DESKTOP = Dialect(_LOCAL, {"stdio": ""}, ignores=("cwd", "envFile", "disabled", "enabled"), tilde=False)
LM_STUDIO = Dialect(_BOTH, {"stdio": "", "http": "", "sse": ""}, variables_known=False)
CURSOR = Dialect(
    _BOTH,
    {"stdio": "stdio", "http": "", "sse": ""},
    env_file=True,
    ignores=("cwd",),
    variable="${env:NAME}",
    builtins={
        "${workspaceFolder}": "project",
        "${workspaceFolderBasename}": "project name",
        "${userHome}": "home",
        "${pathSeparator}": "separator",
        "${/}": "separator",
    },
)
VSCODE = replace(
    CURSOR,
    keys=_ALL,
    types={"stdio": "stdio", "http": "http", "sse": "sse"},
    untyped="http",
    private=r"\$\{(?:input|config|command):[^}]*\}|\$\{(?:cwd|workspaceRoot|execPath)\}",
    ignores=(),
    tilde=True,
)
CLAUDE_CODE = Dialect(
    _BOTH,
    {"stdio": "stdio", "http": "http", "sse": "sse"},
    other_types=("streamable-http",),
    untyped="",
    variable="${NAME}",
    defaults=True,
    ignores=CLAUDE_DESKTOP.ignores,
    tilde=False,
)
COPILOT = replace(
    CLAUDE_CODE,
    keys=_ALL,
    shared_cwd=False,
    other_types=("local", "streamable-http"),
    untyped="http",
    ignores=(),
    tilde=None,
)
CODEX = Dialect(
    _ALL | {"headers": "http_headers"},
    {"stdio": "", "http": ""},
    untyped="http",
    off=_NOT_ENABLED,
    ignores=("envFile", "disabled"),
    tilde=False,
    passed_at="env_vars",
    shape=shapes.Codex(),
)
GEMINI = Dialect(
    _ALL,
    {"stdio": "", "http": "http", "sse": "sse"},
    untyped="http",
    variable="${NAME}",
    percent_variable=True,
    bare_variable=r"\$([A-Za-z_]\w*)",
    defaults=True,
    ignores=("envFile", "disabled", "enabled"),
    shape=shapes.Gemini(),
)
ANTIGRAVITY = replace(
    LM_STUDIO, keys=_ALL | {"url": "serverUrl"}, off=_DISABLED, shape=shapes.OtherUrlKey("serverUrl", "url")
)
DEVIN = Dialect(
    _BOTH,
    {"stdio": "", "http": "http", "sse": "sse"},
    type_key="transport",
    private=_FILE,
    variable="${env:NAME}",
    off=_DISABLED,
    variables_known=False,
    shape=shapes.OtherUrlKey("url", "serverUrl"),
)
ZED = Dialect(
    _BOTH,
    {"stdio": "", "http": ""},
    untyped="http",
    off=_NOT_ENABLED,
    needs_args=True,
    ignores=("cwd", "disabled"),
    variables_known=False,
    shape=shapes.Zed(),
)
CLINE = Dialect(
    _ALL,
    {"stdio": "", "http": "streamableHttp", "sse": "sse"},
    other_types=("stdio",),
    untyped="sse",
    variable="${env:NAME}",
    off=_DISABLED,
    shape=shapes.Cline(),
)
KIRO = replace(LM_STUDIO, variable="${NAME}", off=_DISABLED, variables_known=True)
OPENCODE = Dialect(
    _ALL | {"env": "environment"},
    {"stdio": "local", "http": "remote", "sse": "remote"},
    other_types=(),
    needs_type=True,
    variable="{env:NAME}",
    private=_FILE,
    off=_NOT_ENABLED,
    ignores=("envFile", "disabled"),
    shape=shapes.OpenCode(),
)
GOOSE = Dialect(
    _ALL | {"command": "cmd", "env": "envs", "url": "uri"},
    {"stdio": "stdio", "http": "streamable_http"},
    other_types=(),
    needs_type=True,
    untyped="http",
    variable="${NAME}",
    variable_keys=("uri", "headers"),
    ignored_env=r"(?i)PATH|PATHEXT|SystemRoot|windir|ComSpec|TE?MP|(LD|DYLD)_\w+|PYTHON(PATH|HOME)|NODE_OPTIONS",
    off=_NOT_ENABLED,
    needs_args=True,
    passed_at="env_keys",
    shape=shapes.Goose(),
)
