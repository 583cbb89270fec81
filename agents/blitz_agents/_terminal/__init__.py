"""A match against a person at a terminal."""
