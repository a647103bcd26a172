"""Erasing a person, wherever they are mentioned."""
