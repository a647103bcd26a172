"""What the models make of the records: evidence, rankings and outlooks."""
