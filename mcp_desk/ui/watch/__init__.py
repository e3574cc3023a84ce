"""Watching a server in its hosts."""
