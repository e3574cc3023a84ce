"""JSON Schema as a tree of fields with values, for the window and for `key=value` arguments alike."""
