"""The hosts and servers that are running now."""
