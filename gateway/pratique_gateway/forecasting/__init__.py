"""Many runs of the ship, stepped forward together. `decisions` is the way in."""
