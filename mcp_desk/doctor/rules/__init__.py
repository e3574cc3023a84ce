"""What Doctor looks for without starting anything. `table.py` lists the rules."""
