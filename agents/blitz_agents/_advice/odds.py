"""The chance of winning the match from the lives left: the engine's method, and its table."""

import numpy as np

from blitz_env.internal.engine import CHANCE, STAKE, find_odds

_TIMES = 48
_TINY = 1e-30


class MatchOdds:
    def __init__(self, tokens: int) -> None:
        from scipy.special import gammainc  # slow to import

        most = tokens + 1
        edges = np.linspace(0, np.sqrt(most + 5 * np.sqrt(most) + 5), 2 * _TIMES + 1)[1:] ** 2
        out_by = np.maximum(gammainc(np.arange(most + 1)[:, None], edges), _TINY)
        going_out = np.diff(out_by[:, 1::2], prepend=0)
        going_out[0] = 0
        self.lasting = np.stack([out_by[:, ::2], going_out], -1)

    def chances(self, lives: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each seat's chance of the match (N, players), and what one life less would cost it."""
        odds = np.empty((*lives.shape, 2))
        find_odds(len(lives), np.array(lives, np.int64, order="C"), self.lasting, odds)
        return odds[..., CHANCE], odds[..., STAKE]
