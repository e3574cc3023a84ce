"""MCP Desk: try, watch and register Model Context Protocol servers."""

__version__ = "0.1.0"
