"""One server as an entry of a host's file: how each host spells it, and what is lost on the way."""
