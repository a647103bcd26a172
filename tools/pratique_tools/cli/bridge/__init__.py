"""The commands of the ship's command: reports, orders and decisions."""
