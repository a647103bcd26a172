"""Whom the rows of a file are about, and what they say of them."""
