"""The Roosevelt study's four reports: on its own network (`study`), or on a ship (`live`)."""
