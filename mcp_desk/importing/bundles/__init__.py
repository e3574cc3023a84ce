"""Servers that come as an .mcpb file: fetching, reading and unpacking one."""
