"""The Settings page, which is about MCP Desk itself. A server's settings are in `ui/server_editor`."""
