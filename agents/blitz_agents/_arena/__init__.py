"""Measuring agents: evaluations, tournaments and ratings."""
