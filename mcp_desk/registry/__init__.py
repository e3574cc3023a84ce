"""The MCP Registry: asking it, remembering its answers, and noticing newer versions."""
