"""Toolboxes: a folder of Python files as a live MCP server. These are the names that such files import."""

# Lazy, because the window uses parts of this package and must not wait for the SDK.
lazy from mcp.server.mcpserver import Image
lazy from mcp.server.mcpserver.exceptions import ToolError

lazy from mcp_desk.toolbox.context import Context
lazy from mcp_desk.toolbox.declarations import prompt, resource, tool
lazy from mcp_desk.toolbox.toolbox import Toolbox

__all__ = ["Context", "Image", "ToolError", "Toolbox", "prompt", "resource", "tool"]
