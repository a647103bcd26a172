"""Looking after a ship's folder: backup, restore, erasure, retention and checks."""
