"""Toolboxes in the window: making one, its folders, its source files and what failed to load."""
