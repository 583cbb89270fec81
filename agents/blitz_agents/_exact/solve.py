"""An equilibrium, by predictive CFR+ with discounting and alternating updates."""

import functools
import itertools
import math
import numbers
from typing import NamedTuple

import numpy as np

from blitz_common import InputError, check_fits, checked_seed
from blitz_env import Rules

from .._kernels.solving import learn
from .._players.strategy import Solution, States, Tabulation
from .game import POLICY_BYTES, Progress, SmallGame, Subgame

LOWEST_TARGET = 1e-7  # a solution keeps its probabilities in single precision
_REGRET_POWER, _AVERAGE_POWER = 2.3, 5  # the higher, the less of old regrets and more of new policy
_FIRST_CHECK, _BETWEEN_CHECKS = 8, 1.15  # in iterations, and as a factor
_BYTES_A_STATE = 6 * POLICY_BYTES


class _Solved(NamedTuple):
    states: States
    weights: np.ndarray
    wins: np.ndarray  # of a best response, by seat
    iterations: int


@np.errstate(under="ignore")
def _solve_subgame(target: float, subgame: Subgame, report: Progress) -> _Solved:
    walks = subgame.walks(subgame.uniform_policy())
    regrets, sums = np.zeros((2, *walks[0].chances.shape))
    check_at, share = float(_FIRST_CHECK), 0.0
    for iteration in itertools.count(1):
        discount = 1 / (1 + iteration**-_REGRET_POWER)
        for walk in walks:
            learn(walk, regrets, sums, discount, float(iteration) ** _AVERAGE_POWER)
            report(share)
        if iteration >= check_at:
            weights = subgame.average(sums).astype("f4")  # as it will be stored
            wins, _ = subgame.respond(weights / weights.sum(1, np.float64, keepdims=True))
            if wins.mean() <= target:
                break
            # Exploitability falls about as the square of the iterations grows.
            check_at, share = iteration * _BETWEEN_CHECKS, math.sqrt(target / wins.mean())
    return _Solved(subgame.states, weights, wins, iteration)


def solve(
    rules: Rules,
    *,
    target: float = 1e-5,
    seed: int | None = 0,
    workers: int | None = None,
    progress: Progress | None = None,
) -> Solution:
    """An agent whose exploitability in one round of a small game is at most `target`.

    `seed` decides only the moves that it samples. `workers` is the number of threads, and
    `progress` is called with the share that is done.
    """
    if not isinstance(target, numbers.Real) or not LOWEST_TARGET <= target <= 1:
        raise InputError(f"target must be a number from {LOWEST_TARGET:g} to 1, not {target!r}")
    seed, game = checked_seed(seed), SmallGame(rules)
    states = game.size.states * len(game.pack)
    check_fits(f"A solution of up to {states:,} information states", states * 2 * POLICY_BYTES)
    work = functools.partial(_solve_subgame, target)
    parts = game.map(work, _BYTES_A_STATE, workers, progress)
    starting, dealing = np.mean([part.wins for part in parts], axis=0).tolist()
    weights = np.concatenate([part.weights for part in parts])
    return Solution(
        game.rules,
        Tabulation.of(game.hands.cards, [part.states for part in parts], weights),
        seed,
        game_value=(starting - dealing) / 2,
        exploitability=(starting + dealing) / 2,
        iterations=max(part.iterations for part in parts),
    )
