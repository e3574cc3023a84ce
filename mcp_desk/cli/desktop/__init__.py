"""MCP Desk in the system's list of apps, and as an app that opens .mcpb files."""
