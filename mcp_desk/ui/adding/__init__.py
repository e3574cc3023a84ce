"""Adding servers from whatever was pasted, dropped or found, after showing what was understood."""
