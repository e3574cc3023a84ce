"""A server's page, and the editor of its settings."""
