"""A folder of Python files, served as an MCP server."""
