"""The change in a seat's chance of winning the match, as a reward for one round.

It is the match's own reward without the luck of the later rounds.
"""

import numpy as np

_TINY = 1e-30
_LARGEST_GAIN = 8.0


def odds_reward(before: np.ndarray, after: np.ndarray, stake: np.ndarray) -> np.ndarray:
    """The change in chance, in units of a life. So scaled, every round teaches equally."""
    return np.clip((after - before) / np.maximum(stake, _TINY), -_LARGEST_GAIN, _LARGEST_GAIN)
