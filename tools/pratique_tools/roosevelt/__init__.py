"""The study of the USS Theodore Roosevelt: its model, its figures and its four reports."""
