"""Toolboxes: a folder of Python files as a live MCP server. These are the names that such files import."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mcp.server.mcpserver import Image
    from mcp.server.mcpserver.exceptions import ToolError

    from mcp_desk.toolbox.context import Context
    from mcp_desk.toolbox.declarations import prompt, resource, tool
    from mcp_desk.toolbox.toolbox import Toolbox

__all__ = ["Context", "Image", "ToolError", "Toolbox", "prompt", "resource", "tool"]

# Imported when first asked for, because the window uses parts of this package and must not wait for the SDK.
_HOMES = {
    "Context": "mcp_desk.toolbox.context",
    "Image": "mcp.server.mcpserver",
    "ToolError": "mcp.server.mcpserver.exceptions",
    "Toolbox": "mcp_desk.toolbox.toolbox",
    **dict.fromkeys(("prompt", "resource", "tool"), "mcp_desk.toolbox.declarations"),
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
