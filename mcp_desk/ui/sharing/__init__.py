"""Copying a server out for others."""
