"""The commands about badges, bay sensors and checkpoints."""
