"""Changes to hosts' files: each is planned in full, then written with a backup, and can be undone."""
