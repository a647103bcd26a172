"""The sick bay's commands."""
