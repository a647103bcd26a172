"""The commands that query models and check the product."""
