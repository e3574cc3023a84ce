"""What a server is, and the user's library of them."""
