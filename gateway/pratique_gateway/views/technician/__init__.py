"""For the technician: nodes and matchers, and no health data."""
