"""What the rows of a file say of illnesses and tests."""
