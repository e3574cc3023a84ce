"""A server's Check tab."""
