"""What the records add up to: rates, groups, reporting lines, the warning and alerts."""
