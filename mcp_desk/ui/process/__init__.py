"""What runs: a server's Process tab, its raw console, and the page of all processes."""
