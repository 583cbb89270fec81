"""Who plays: what an agent is, the built-in ones, policies, and loading them by name."""
