"""`mcp-desk-run`, which stands between a host and a server. It starts with every server, so its imports are light."""
