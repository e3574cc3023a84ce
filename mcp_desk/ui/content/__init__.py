"""Showing a result: its text, Markdown, JSON, tables, images and files."""
