"""Check: whether hosts accept the tools of a server, what they cost, and what has changed in them."""
