"""How often the 95% intervals hold the truth: python benchmarks/interval_coverage.py

Width is relative to the normal interval that knows the true variance, so 1 is the least there can
be on average. In "shared luck", a set's matches tend to be won or lost together; in "balanced",
as between equal agents, most sets are split evenly.
"""

import itertools
from collections.abc import Iterator

import numpy as np
from scipy import stats

from blitz_agents._arena.ratings import fit_ratings
from blitz_agents._arena.statistics import mean_interval, win_interval
from blitz_agents._arena.tournament import pairings
from blitz_common import Z

TRIALS = 4000
RATES = (0, 0.002, 0.02, 0.1, 0.25, 0.5, 0.65, 0.9, 0.997, 1)
TABLES = (2, 4, 16)
PAIRS = ((0.5, 0.5), (0.55, 0.5), (0.1, 0.02), (0.9, 0.1), (0.997, 0))  # of win rates
FIELDS = ((0, 0, 0), (100, 0, -100), (120, 90, 0, -210), (300, 280, -580))


def set_distributions(players: int, rate: float) -> Iterator[np.ndarray]:
    """The chance of each number of wins in a set: independent, shared luck, and balanced."""
    wins = np.arange(players + 1)
    independent = stats.binom.pmf(wins, players, rate)
    yield independent
    if 0 < rate < 1:
        yield stats.betabinom.pmf(wins, players, 10 * rate, 10 * (1 - rate))
        yield 0.3 * independent + 0.7 * np.maximum(1 - abs(wins - players * rate), 0)


def win_rate_cases(sets: int, trials: int) -> np.ndarray:
    """Coverage and relative width, a row for each case."""
    rng, rows = np.random.default_rng(sets), []
    for players, rate in itertools.product(TABLES, RATES):
        wins = np.arange(players + 1)
        for chances in set_distributions(players, rate):
            counts = rng.multinomial(sets, chances / chances.sum(), trials)
            kinds, weights = np.unique(counts, axis=0, return_counts=True)
            low, high = np.array([win_interval(wins.repeat(each), players) for each in kinds]).T
            assert (high > low).all()
            ideal = 2 * Z * np.sqrt(chances @ (wins / players - rate) ** 2 / sets)
            width = weights @ (high - low) / trials / ideal if 0.1 <= rate <= 0.9 else np.nan
            rows.append((weights @ ((low <= rate) & (rate <= high)) / trials, width))
    return np.array(rows)


def difference_cases(sets: int, trials: int) -> np.ndarray:
    """The same for the difference of two win rates. In a share of the sets, both do alike."""
    rng, rows = np.random.default_rng(sets), []
    for players, (ours, theirs), alike in itertools.product(TABLES, PAIRS, (0, 0.7, 0.99)):
        wins, gaps = np.arange(players + 1), np.arange(-players, players + 1) / players
        apart = np.convolve(*(stats.binom.pmf(wins, players, rate) for rate in (ours, 1 - theirs)))
        chances = (1 - alike) * apart + alike * (gaps == 0)
        rows.append(
            _mean_case(gaps, chances, rng.multinomial(sets, chances / chances.sum(), trials))
        )
    return np.array(rows)


def _mean_case(values: np.ndarray, chances: np.ndarray, counts: np.ndarray) -> tuple[float, float]:
    kinds, weights = np.unique(counts, axis=0, return_counts=True)
    low, high = np.array([mean_interval(values.repeat(each), 1) for each in kinds]).T
    truth = chances @ values
    ideal = 2 * Z * np.sqrt(chances @ (values - truth) ** 2 / counts[0].sum())
    covered = np.average((low <= truth) & (truth <= high), weights=weights)
    return covered, np.average(high - low, weights=weights) / ideal


def rating_cases(sets: int, trials: int) -> np.ndarray:
    """The same for ratings. All pairings share half of their luck, as they share their deals."""
    rng, rows = np.random.default_rng(sets), []
    for players, field in itertools.product(TABLES[:2], FIELDS):
        truth, pairs = np.array(field), pairings(len(field), players)
        odds = np.array([10 ** ((truth[a] - truth[b]) / 400) / (players - 1) for a, b in pairs])
        bars = stats.norm.ppf(odds / (1 + odds))[:, None, None]
        fits = []
        for _ in range(trials):
            shared, own = (
                rng.normal(size=(sets, players)),
                rng.normal(size=(len(pairs), sets, players)),
            )
            fits.append(fit_ratings(pairs, ((shared + own) / np.sqrt(2) < bars).sum(2), players))
        values, low, high = np.array([(fit.values, *fit.intervals.T) for fit in fits]).swapaxes(
            0, 1
        )
        covered = ((low <= truth) & (truth <= high)).mean()
        rows.append((covered, ((high - low).mean(0) / (2 * Z * values.std(0))).mean()))
    return np.array(rows)


if __name__ == "__main__":
    print("| interval | sets | cases | least coverage | median coverage | median width |")
    kinds = {"win rate": win_rate_cases, "difference": difference_cases, "rating": rating_cases}
    for name, cases in kinds.items():
        for sets in (10, 100, 1000):
            coverage, width = cases(sets, TRIALS).T
            figures = (
                f"{coverage.min():.1%} | {np.median(coverage):.1%} | {np.nanmedian(width):.2f}"
            )
            print(f"| {name} | {sets:,} | {len(coverage)} | {figures} |", flush=True)
