"""Recorded calls, opened in their form and sent again."""
