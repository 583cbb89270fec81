"""Statistics over training seeds, of which there are only a few."""

import math
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from blitz_common import Z, t_quantile

_RESAMPLES = 5000
_CHANCES = np.linspace(0, 1, 2001)


def interquartile_mean(scores: ArrayLike) -> np.ndarray:
    """The mean of the middle half along the last axis. A score on its edge counts in part."""
    ordered = np.sort(scores, axis=-1)
    edges = np.linspace(0, 1, ordered.shape[-1] + 1)
    return ordered @ (2 * np.diff(edges.clip(0.25, 0.75)))


def bootstrap_interval(scores: ArrayLike) -> tuple[float, float]:
    """A 95% interval for the interquartile mean of two or more scores.

    Plain percentiles are too narrow for few seeds, so they are moved out as Student's t is.
    """
    ordered = np.sort(scores)
    count = len(ordered)
    picks = np.random.default_rng(0).integers(count, size=(_RESAMPLES, count))
    tail = NormalDist().cdf(-math.sqrt(count / (count - 1)) * t_quantile(count - 1))
    low, high = np.quantile(interquartile_mean(ordered[picks]), [tail, 1 - tail])
    return float(low), float(high)


def chance_of_beating(ours: ArrayLike, theirs: ArrayLike) -> tuple[float, tuple[float, float]]:
    """How often one of our runs outscores one of theirs, a tie counting half, and its interval.

    It is a score interval on Hanley and McNeil's variance, since a bootstrap has no width when
    all runs of one are ahead.
    """
    gaps = np.subtract.outer(ours, theirs)
    chance = float(np.sign(gaps).mean() + 1) / 2
    others, true = sum(gaps.shape) / 2 - 1, _CHANCES
    factor = 1 + others * ((1 - true) / (2 - true) + true / (1 + true))
    plausible = true[(true - chance) ** 2 <= Z**2 * true * (1 - true) * factor / gaps.size]
    return chance, (float(plausible.min()), float(plausible.max()))
