"""The chance of winning the match from the lives left, among equal players.

If each round costs a random player one life, a player with k lives lasts for a Gamma(k) time, and
wins by lasting longest.
"""

import numpy as np

_TIMES = 48
_TINY = 1e-30


class MatchOdds:
    def __init__(self, tokens: int) -> None:
        from scipy.special import gammainc  # slow to import

        most = tokens + 1
        edges = np.linspace(0, np.sqrt(most + 5 * np.sqrt(most) + 5), 2 * _TIMES + 1)[1:] ** 2
        out_by = np.maximum(gammainc(np.arange(most + 1)[:, None], edges), _TINY)
        # By lives and time: the chance of being out by then, and of going out about then.
        self._log_out = np.log(out_by[:, ::2])
        self._going_out = np.diff(out_by[:, 1::2], prepend=0)
        self._going_out[0] = 0

    def chances(self, lives: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each seat's chance of the match (N, players), and what one life less would cost it."""
        log_out = self._log_out[lives]
        others_out = np.exp(log_out.sum(1, keepdims=True) - log_out)
        chance = np.einsum("gst,gst->gs", others_out, self._going_out[lives])
        poorer = np.einsum("gst,gst->gs", others_out, self._going_out[np.maximum(lives - 1, 0)])
        total = chance.sum(1, keepdims=True)
        return chance / total, (chance - poorer) / total
