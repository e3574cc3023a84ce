"""Files that ship with MCP Desk: icons, the style sheet and the example server."""
