"""95% intervals for win rates that were measured on shared deals.

`benchmarks/interval_coverage.py` measures how often they hold the truth.
"""

import math

import numpy as np

from blitz_common import beta_quantile

_UNSEEN_SETS = 0.8  # for sets of one match, 1 is Clopper-Pearson's interval and 0.5 is Jeffreys'


def win_interval(set_wins: np.ndarray, players: int) -> tuple[float, float]:
    """An interval for a win rate, from the wins in each set of `players` matches.

    Matches in a set share their deals, so only the sets are taken to be independent.
    """
    counts = np.bincount(set_wins, minlength=players + 1)
    return 1 - _upper_limit(counts[::-1]), _upper_limit(counts)


def _upper_limit(counts: np.ndarray) -> float:
    """The 97.5% point of the Bayesian bootstrap, had a very good set been seen as well.

    `counts[n]` sets had n wins. The added set keeps the width above zero when all are alike.
    """
    players = len(counts) - 1
    rates = np.arange(players + 1) / players
    if counts[-1] == counts.sum():
        return 1.0
    reach = np.average(rates, weights=counts) + (1 + math.sqrt(players - 1)) / players
    very_good = min(max(reach, rates[counts > 0].max()), 1.0)
    rates, weights = np.append(rates, very_good), np.append(counts, _UNSEEN_SETS)
    mean = float(np.average(rates, weights=weights))
    variance = float(np.average((rates - mean) ** 2, weights=weights)) / (weights.sum() + 1)
    trials = mean * (1 - mean) / variance - 1
    return max(beta_quantile(mean * trials, (1 - mean) * trials), mean)
