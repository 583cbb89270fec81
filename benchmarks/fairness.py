"""Chi-squared tests that deals, first dealers and reshuffles are fair.

    python benchmarks/fairness.py [--games N] [--seed S]

Everything is read through `BatchEnv.state()`.
"""

import argparse
import sys
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import stats

import blitz_env

DECK, HAND, FIRST_DISCARD = 52, 3, 3
BATCH = 10_000
LEVEL = 0.001  # a p-value this close to 0 fails, and so does a fit too good to be chance
RESHUFFLE_TABLE = 13  # leaves a stock of 12, which runs out in the first lap
DEALER_TABLE = 5


class Result(NamedTuple):
    name: str
    samples: int
    statistic: float
    freedom: int

    @property
    def p_value(self) -> float:
        return float(stats.chi2.sf(self.statistic, self.freedom))

    @property
    def fair(self) -> bool:
        return LEVEL < self.p_value < 1 - LEVEL


def tally(first: np.ndarray, second: np.ndarray, size: int) -> np.ndarray:
    return np.bincount((first * size + second).ravel(), minlength=size * size).reshape(size, size)


def uniform(name: str, counts: np.ndarray) -> Result:
    statistic = stats.chisquare(counts.ravel()).statistic
    return Result(name, int(counts.sum()), float(statistic), counts.size - 1)


def uniform_orders(name: str, counts: np.ndarray) -> Result:
    """From counts of item by place. An order fills each row and column once, hence the scaling."""
    size = len(counts)
    statistic = stats.chisquare(counts.ravel()).statistic * (size - 1) / size
    return Result(name, int(counts[0].sum()), float(statistic), (size - 1) ** 2)


def deck_orders(batch: blitz_env.BatchEnv, rng: np.random.Generator) -> np.ndarray:
    """Freshly dealt cards (N, 52): the hands by seat, the top discard, the stock from its top.

    A hand is a set, so its three cards are put in an order drawn by lot.
    """
    state, at = batch.state(), blitz_env.state_layout(batch.rules)
    hands = state[:, at["hands"]].reshape(len(state), -1, DECK)
    seats = batch.rules.players
    in_hand = (hands * np.arange(seats)[:, None]).sum(1) + rng.random((len(state), DECK))
    return np.where(hands.any(1), in_hand, seats + state[:, at["stock"]]).argsort(1)


def batches(games: int, rng: np.random.Generator, players: int) -> Iterator[blitz_env.BatchEnv]:
    """Single rounds under consecutive seeds. A dealt 31 stays on the table, so none is left out."""
    first = int(rng.integers(2**31))
    for seed in range(first, first + games // BATCH):
        batch = blitz_env.BatchEnv(BATCH, players=players, episode="round", seed=seed)
        batch.reset()
        yield batch


def deal_results(games: int, rng: np.random.Generator) -> list[Result]:
    counts: dict[str, np.ndarray] = defaultdict(lambda: np.zeros((DECK, DECK), np.int64))
    for batch in batches(games, rng, players=2):
        decks = deck_orders(batch, rng)
        batch.reset()
        upcard = 2 * HAND
        counts["places"] += tally(decks, np.arange(DECK), DECK)
        counts["pairs"] += tally(decks[:, upcard], decks[:, upcard + 1], DECK)
        counts["games"] += tally(decks[::2, upcard], decks[1::2, upcard], DECK)
        counts["matches"] += tally(decks[:, upcard], deck_orders(batch, rng)[:, upcard], DECK)
    return [
        uniform_orders("deal: each card in each place", counts["places"]),
        uniform(
            "deal: top discard and top of the stock", counts["pairs"][~np.eye(DECK, dtype=bool)]
        ),
        uniform("deal: top discards of neighbouring games", counts["games"]),
        uniform("deal: top discards of successive matches", counts["matches"]),
    ]


def dealer_result(games: int, rng: np.random.Generator) -> Result:
    dealer = blitz_env.state_layout(players=DEALER_TABLE)["dealer"]
    counts = [batch.state()[:, dealer].sum(0) for batch in batches(games, rng, DEALER_TABLE)]
    return uniform("first dealer of five", np.sum(counts, 0))


def reshuffled_depths(batch: blitz_env.BatchEnv) -> tuple[np.ndarray, np.ndarray]:
    """Draw the stock dry. The new stock's depths (N, size): by card number, and by first depth."""
    at, size = blitz_env.state_layout(batch.rules), DECK - HAND * batch.rules.players - 1
    first, step = batch.state()[:, at["stock"]], batch.current()
    unbroken = np.ones(len(batch), np.bool_)
    for depth in range(1, size + 1):
        step = batch.step(step.action_mask.argmax(1))  # a draw
        unbroken &= ~step.round_over
        # Throwing back the drawn card makes no 31. Games that a dealt 31 ended play anything.
        thrown = FIRST_DISCARD + (first == depth).argmax(1)
        step = batch.step(np.where(unbroken, thrown, step.action_mask.argmax(1)))
    second, first = batch.state()[unbroken, at["stock"]], first[unbroken]
    by_card = second[second > 0].reshape(-1, size).astype(np.int64) - 1
    old_order = first[second > 0].reshape(-1, size).argsort(1)
    return by_card, np.take_along_axis(by_card, old_order, 1)


def reshuffle_results(games: int, rng: np.random.Generator) -> list[Result]:
    depths = [reshuffled_depths(batch) for batch in batches(games, rng, RESHUFFLE_TABLE)]
    names = ("reshuffle: each card in each place", "reshuffle: place before and place after")
    results = []
    for name, orders in zip(names, map(np.concatenate, zip(*depths, strict=True)), strict=True):
        size = orders.shape[1]
        results.append(uniform_orders(name, tally(orders, np.arange(size), size)))
    return results


def run(games: int, seed: int) -> list[Result]:
    rng = np.random.default_rng(seed)
    return [*deal_results(games, rng), dealer_result(games, rng), *reshuffle_results(games, rng)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--games", type=int, default=1_000_000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if arguments.games < BATCH or arguments.seed < 0:
        parser.error(f"--games must be {BATCH:,} or more, and --seed 0 or more")
    results = run(arguments.games, arguments.seed)
    print("| test | samples | chi-squared | degrees of freedom | p |\n|---|---|---|---|---|")
    for result in results:
        name, samples, statistic, freedom = result
        print(f"| {name} | {samples:,} | {statistic:,.1f} | {freedom:,} | {result.p_value:.3f} |")
    if unfair := [result.name for result in results if not result.fair]:
        sys.exit(f"FAILED: {'; '.join(unfair)}")


if __name__ == "__main__":
    main()
