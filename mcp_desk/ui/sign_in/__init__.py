"""Signing in to a remote server."""
