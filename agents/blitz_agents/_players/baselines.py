"""The scripted baselines."""

import numpy as np
from numpy.typing import ArrayLike

from blitz_common import derive_key
from blitz_env import Rules
from blitz_env.internal import as_masks, as_rows, scratch_games
from blitz_env.internal.engine import MAX_PLAYERS

from .._kernels import scripted
from .agent import Agent, RuleFollower
from .thresholds import THRESHOLDS

_GREEDY_BAR = 25


def make_plan(least_gain: int, bars: tuple[int, ...], takes_blitz_first: bool = True) -> np.ndarray:
    return np.array([takes_blitz_first, least_gain, *bars], np.int64)


GREEDY_PLAN = make_plan(1, (_GREEDY_BAR,) * scripted.LAPS, takes_blitz_first=False)
GREEDY_PLANS = np.stack([GREEDY_PLAN] * (MAX_PLAYERS + 1))
THRESHOLD_PLANS = np.stack([make_plan(*THRESHOLDS[max(n, 2)]) for n in range(MAX_PLAYERS + 1)])


class Random(Agent):
    def __init__(self, seed: int) -> None:
        self.name = "random-v0"
        self.reseed(seed)

    def reseed(self, seed: int) -> None:
        self._key, self._picks = derive_key(seed, "random"), 0

    def act(self, observations: ArrayLike, masks: ArrayLike) -> np.ndarray:
        legal = as_masks(masks, observations)
        actions = np.empty(len(legal), np.int64)
        scripted.pick_at_random(legal, self._key, self._picks, actions)
        self._picks += len(legal)
        return actions

    def probabilities(self, observations: ArrayLike, masks: ArrayLike) -> np.ndarray:
        """The chance (N, 55) of each action."""
        legal = as_masks(masks, observations)
        chances = np.zeros(legal.shape)
        scripted.share_evenly(legal, chances)
        return chances


class Scripted(RuleFollower):
    """Follows the plan for the number of players still in."""

    def __init__(self, name: str, plans: np.ndarray, rules: Rules) -> None:
        self.name, self._plans, self.rules = name, plans, rules

    def act(self, observations: ArrayLike, masks: ArrayLike) -> np.ndarray:
        rows = as_rows(observations)
        actions = np.empty(len(rows), np.int64)
        scratch = scratch_games(rows, 1, self.rules)
        scripted.follow_plans(rows, as_masks(masks, rows), scratch, self._plans, actions)
        return actions
