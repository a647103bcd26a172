"""For the sick bay. All of it is about people."""
