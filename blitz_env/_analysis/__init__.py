"""Looking into games: readable positions, sampled worlds, and recorded matches."""
