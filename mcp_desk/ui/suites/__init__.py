"""The Tests tab: a server's saved calls, their expectations and their verdicts."""
