"""Self-play PPO: its settings, its tables, its experience and its learner."""
