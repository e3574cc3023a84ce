"""What was said to servers and what they answered: recorded, masked, stored and searched."""
