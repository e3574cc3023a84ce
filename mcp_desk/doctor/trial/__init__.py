"""Starting an entry as its host does, and naming the cause if that fails."""
