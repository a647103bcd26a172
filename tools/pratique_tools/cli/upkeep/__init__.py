"""The commands that look after a ship's folder and its users."""
