"""Games in play. `GameSet` is the only code that moves one on."""
