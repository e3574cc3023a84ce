"""A read-only viewer for text of any size."""
