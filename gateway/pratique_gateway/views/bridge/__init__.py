"""For the bridge. Nothing here names a person."""
