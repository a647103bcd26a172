"""What leaves the ship: the declaration, logs and exports."""
