"""The `blitz` command. It has no Python interface."""
