"""Statistics over training seeds, of which there are only a few."""

import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import Any

import numpy as np
import scipy  # its submodules load on first use
from numpy.typing import ArrayLike

from blitz_common import Z, t_quantile

_RESAMPLES = 5000
_CHANCES = np.linspace(0, 1, 2001)


def over_seeds(values: Sequence[float], first_interval: Sequence[float]) -> dict[str, Any]:
    """An `Estimate`'s figures. Where seeds show no spread, the interval is that of one run."""
    spread = min(values) < max(values)
    low, high = bootstrap_interval(values) if spread else first_interval
    return {
        "seeds": len(values),
        "iqm": float(interquartile_mean(values)),
        "low": low,
        "high": high,
        "interval_over": "seeds" if spread else "deals" if low < high else "nothing",
    }


def interquartile_mean(scores: ArrayLike, axis: int = -1) -> np.ndarray:
    """The mean of the middle half. A score on its edge counts in part, unlike in `trim_mean`."""
    ordered = np.moveaxis(np.sort(scores, axis), axis, -1)
    edges = np.linspace(0, 1, ordered.shape[-1] + 1)
    return ordered @ (2 * np.diff(edges.clip(0.25, 0.75)))


def bootstrap_interval(scores: ArrayLike) -> tuple[float, float]:
    """A 95% interval for the interquartile mean of two or more scores.

    Plain percentiles are too narrow for few seeds, so they are moved out as Student's t is.
    """
    count = np.size(scores)
    reach = math.sqrt(count / (count - 1)) * t_quantile(count - 1)
    low, high = scipy.stats.bootstrap(
        [np.sort(scores)],
        interquartile_mean,
        n_resamples=_RESAMPLES,
        confidence_level=2 * NormalDist().cdf(reach) - 1,
        method="percentile",
        rng=np.random.default_rng(0),
    ).confidence_interval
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
