"""Speaking MCP over a link of any kind, on the SDK."""
