"""Training runs: their plan, their folder, and the loop that drives an algorithm."""
