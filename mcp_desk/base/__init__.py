"""What every part needs and none owns: errors, events, folders, safe files and exact JSON."""
