"""A server's page."""
