"""Masked PPO by self-play: one network for all seats, on the compact view."""
