"""Adding a server from whatever people copy, and copying one out for others."""
