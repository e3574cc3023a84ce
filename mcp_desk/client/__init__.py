"""Running servers and talking to them: processes, connections, what a server offers, and calls."""
