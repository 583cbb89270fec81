"""Ratings fitted to all pairings at once, with errors that respect the shared deals.

One A among copies of B wins with the odds 10^((A - B) / 400) / (players - 1). For two players
that is the Bradley-Terry model on Elo's scale.
"""

import math
from dataclasses import dataclass

import numpy as np
import scipy  # its submodules load on first use

from blitz_common import t_quantile

_POINTS = 400 / math.log(10)  # in one unit of log odds
_EXTRA_MATCHES = 1.0  # a pairing, at the fair share: they keep every rating finite
_HARDLY_ANY_MATCHES = 0.1
_EXTRA_VARIANCE = 0.5  # in a pairing's wins: it keeps every interval open
_CLOSE_ENOUGH = 1e-12
_SETS_AT_ONCE = 4096


@dataclass(frozen=True)
class Ratings:
    values: np.ndarray  # (agents,), with a mean of zero
    intervals: np.ndarray  # (agents, 2), 95%
    gap_margins: np.ndarray  # (agents, agents): half the interval of two ratings' difference


def fit_ratings(pairs: list[tuple[int, int]], set_wins: np.ndarray, players: int) -> Ratings:
    """`set_wins[p, s]` is the wins of agent `pairs[p][0]` among `pairs[p][1]` in set `s`."""
    signs, sets = pairing_signs(pairs), set_wins.shape[1]

    def fit(extra_matches: float) -> tuple[np.ndarray, np.ndarray]:
        rates = (set_wins.sum(1) + extra_matches / players) / (sets * players + extra_matches)
        return fit_strengths(signs, rates, players)

    (strengths, inverse), matches = fit(_EXTRA_MATCHES), sets * players + _EXTRA_MATCHES

    # A sandwich estimate in which one set, across all pairings, is one observation.
    scatter = _EXTRA_VARIANCE * players / 2 * signs.T @ signs
    mean_wins = set_wins.mean(1, keepdims=True)
    for first in range(0, sets, _SETS_AT_ONCE):
        surprises = signs.T @ (set_wins[:, first : first + _SETS_AT_ONCE] - mean_wins)
        scatter += surprises @ surprises.T
    freedom = max(sets - 1, 1)
    covariance = inverse @ scatter @ inverse * sets / freedom / matches**2
    variances = np.diag(covariance)
    gaps = np.maximum(variances[:, None] + variances - 2 * covariance, 0)
    scale = _POINTS * t_quantile(freedom)
    # The extra matches pull a lopsided result inwards, so intervals also span a fit with fewer.
    both = _POINTS * np.sort([strengths, fit(_HARDLY_ANY_MATCHES)[0]], axis=0).T
    intervals = both + np.outer(scale * np.sqrt(variances), (-1, 1))
    return Ratings(_POINTS * strengths, intervals, scale * np.sqrt(gaps))


def pairing_signs(pairs: list[tuple[int, int]]) -> np.ndarray:
    """(pairings, agents): +1 for the lone agent and -1 for its opponent."""
    lone, others = np.array(pairs).T
    agents = np.eye(max(lone.max(), others.max()) + 1)
    return agents[lone] - agents[others]


def fit_strengths(
    signs: np.ndarray, rates: np.ndarray, players: int
) -> tuple[np.ndarray, np.ndarray]:
    """The likeliest log odds, and the inverse of the likelihood's curvature there."""
    count = signs.shape[1]
    centre = np.full((count, count), 1 / count)  # only differences are determined: fix the mean

    def slope_and_curvature(strengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        chances = scipy.special.expit(signs @ strengths - math.log(players - 1))
        slope = signs.T @ (chances - rates) + centre @ strengths
        return slope, signs.T * (chances * (1 - chances)) @ signs + centre

    start = np.zeros(count)
    best = scipy.optimize.root(slope_and_curvature, start, method="lm", jac=True, tol=_CLOSE_ENOUGH)
    return best.x, np.linalg.inv(slope_and_curvature(best.x)[1]) - centre
