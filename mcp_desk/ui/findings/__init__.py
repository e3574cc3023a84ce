"""What Doctor and Check have to say, as a list with the chosen finding beside it."""
