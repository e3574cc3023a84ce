"""The form in which a server is added or edited."""
