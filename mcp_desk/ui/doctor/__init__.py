"""The Doctor page: what is wrong in hosts' files, its fixes, and tests that start a server as its host does."""
