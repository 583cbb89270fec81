"""The scripted baselines."""

from typing import Any

import numpy as np

from blitz_env.internal import scratch_games
from blitz_env.internal.engine import MAX_PLAYERS

from .._kernels import scripted
from .agent import Player
from .thresholds import THRESHOLDS

_GREEDY_BAR = 25


def make_plan(least_gain: int, bars: tuple[int, ...], takes_blitz_first: bool = True) -> np.ndarray:
    return np.array([takes_blitz_first, least_gain, *bars], np.int64)


GREEDY_PLAN = make_plan(1, (_GREEDY_BAR,) * scripted.LAPS, takes_blitz_first=False)
GREEDY_PLANS = np.stack([GREEDY_PLAN] * (MAX_PLAYERS + 1))
THRESHOLD_PLANS = np.stack([make_plan(*THRESHOLDS[max(n, 2)]) for n in range(MAX_PLAYERS + 1)])


class Random(Player):
    deterministic = False

    def __init__(self, seed: int) -> None:
        self.name = "random-v0"
        self.reseed(seed)

    def weigh(self, observations: np.ndarray, masks: np.ndarray, state: Any) -> tuple[Any, Any]:
        return masks / np.maximum(masks.sum(1, keepdims=True), 1), None

    def choose(self, observations: np.ndarray, masks: np.ndarray, state: Any) -> tuple[Any, Any]:
        if self.deterministic:
            return super().choose(observations, masks, state)
        actions = np.empty(len(masks), np.int64)
        scripted.pick_at_random(masks, self._rng.random(len(masks)), actions)
        return actions, None


class Scripted(Player):
    """Follows the plan for the number of players still in."""

    def __init__(self, name: str, plans: np.ndarray) -> None:
        self.name, self._plans = name, plans

    def choose(self, observations: np.ndarray, masks: np.ndarray, state: Any) -> tuple[Any, Any]:
        actions = np.empty(len(masks), np.int64)
        scratch = scratch_games(observations, 1, self.in_force)
        scripted.follow_plans(observations, masks, scratch, self._plans, actions)
        return actions, None
