"""The form that a JSON Schema describes."""
