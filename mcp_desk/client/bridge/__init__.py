"""The bridge: a remote server, served on stdio to a host."""
