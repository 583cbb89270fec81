"""Stable-Baselines3's algorithms, in one seat against agents. Only MaskablePPO knows masks."""
