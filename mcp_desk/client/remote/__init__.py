"""Links to remote servers, over Streamable HTTP or the older SSE."""
