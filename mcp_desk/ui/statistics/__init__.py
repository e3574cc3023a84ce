"""The Traffic page, and its figures for each tool."""
