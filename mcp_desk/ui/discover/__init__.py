"""The Discover page: searching the registry, adding from it, and updating what was added."""
