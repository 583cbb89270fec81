"""95% intervals for win rates, rewards and differences that were measured on shared deals.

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
    rates, reach = np.arange(players + 1) / players, (1 + math.sqrt(players - 1)) / players
    return 1 - _upper_limit(rates, counts[::-1], reach), _upper_limit(rates, counts, reach)


def mean_interval(set_means: np.ndarray, bound: float) -> tuple[float, float]:
    """An interval for the mean of independent sets, each of which lies within `bound` of 0."""
    means, counts = np.unique(set_means, return_counts=True)
    shares = (np.clip(means / bound, -1, 1) + 1) / 2
    low, high = 1 - _upper_limit(1 - shares, counts, 1), _upper_limit(shares, counts, 1)
    return (2 * low - 1) * bound, (2 * high - 1) * bound


def _upper_limit(rates: np.ndarray, counts: np.ndarray, reach: float) -> float:
    """The 97.5% point of the Bayesian bootstrap, had a very good set been seen as well.

    `counts[n]` sets had `rates[n]`, from 0 to 1. The added set is `reach` above their mean, and
    keeps the width above zero when all are alike.
    """
    if (rates[counts > 0] == 1).all():
        return 1.0
    very_good = min(max(np.average(rates, weights=counts) + reach, rates[counts > 0].max()), 1.0)
    rates, weights = np.append(rates, very_good), np.append(counts, _UNSEEN_SETS)
    mean = float(np.average(rates, weights=weights))
    variance = float(np.average((rates - mean) ** 2, weights=weights)) / (weights.sum() + 1)
    trials = mean * (1 - mean) / variance - 1
    return max(beta_quantile(mean * trials, (1 - mean) * trials), mean)
