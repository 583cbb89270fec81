"""Intervals for win rates that were measured on shared deals."""

import math

import numpy as np

_Z = 1.959964


def win_interval(set_wins: np.ndarray, players: int) -> tuple[float, float]:
    """A 95% interval for a win rate, from the wins in each set of `players` matches."""
    sets = len(set_wins)
    rate = float(set_wins.mean()) / players
    spread = float(((set_wins - set_wins.mean()) ** 2).sum())
    design_effect = (spread + 2) / ((sets - 1) * players * rate * (1 - rate) + 2)
    trials = sets * players / design_effect
    centre = (rate * trials + _Z**2 / 2) / (trials + _Z**2)
    half = _Z * math.sqrt(centre * (1 - centre) / (trials + _Z**2))
    return max(centre - half, 0.0), min(centre + half, 1.0)
