"""Trying what a server offers: a list, a form and a result, side by side."""
