"""The commands that make a ship, fill it and run it."""
