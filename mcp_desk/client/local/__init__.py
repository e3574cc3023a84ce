"""Servers that run on this computer: their processes, their PATH, their restarts and what they cost."""
