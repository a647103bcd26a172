"""Bringing a file into the records: one module for each kind. `run.import_file` is the door."""
