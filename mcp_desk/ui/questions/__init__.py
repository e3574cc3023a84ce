"""What a server asks of the user."""
