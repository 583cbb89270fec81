"""Exact answers for one round of a small game: best responses, and an equilibrium by CFR."""
