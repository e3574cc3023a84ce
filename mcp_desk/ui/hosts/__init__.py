"""Registering servers in hosts from the window."""
