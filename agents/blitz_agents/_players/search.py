"""The search player, and advice on a position."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from blitz_common import InputError, Z, checked_seed, t_quantile, whole
from blitz_env import Rules, action_name
from blitz_env.internal import decisions_in, resolve_rules, scratch_games

from .._kernels.search import CHAIN, WEIGHING, weigh_moves
from .agent import Player
from .baselines import THRESHOLD_PLANS

DEFAULT_BUDGET = 60_000
MAX_BUDGET = 10**9
_ADVICE_CHAINS = 40


@dataclass(frozen=True)
class Advice:
    action: int
    move: str
    lives_lost: float  # expected, by the end of this round
    interval: tuple[float, float]  # 95%, for the sampling alone


class Search(Player):
    """Guesses the hidden cards and plays each move out, with `threshold` in every seat.

    `budget` is the most simulated moves for one decision.
    """

    deterministic = states_chances = False
    thinks = True

    def __init__(
        self, rules: Rules | None = None, *, budget: int = DEFAULT_BUDGET, seed: int | None = 0
    ) -> None:
        self.in_force, self.budget = resolve_rules(rules), whole("budget", budget, 1, MAX_BUDGET)
        self.name = "search-v0" if budget == DEFAULT_BUDGET else f"search-v0 (budget {budget})"
        self.reseed(checked_seed(seed))

    def choose(self, observations: np.ndarray, masks: np.ndarray, state: Any) -> tuple[Any, Any]:
        return self._try_moves(observations, masks, self.budget, cuts=True)["best"].copy(), None

    def advise(self, observation: Mapping[str, ArrayLike]) -> list[Advice]:
        """Every legal move for one PettingZoo observation, best first."""
        row, mask = (np.asarray(observation[key]) for key in ("observation", "action_mask"))
        actions = np.flatnonzero(mask).tolist()
        if len(actions) <= 1:
            raise InputError("This seat has no choice to make")
        asked = decisions_in(self.reads, row[None], mask[None], self.in_force)
        rows, masks = (part.repeat(_ADVICE_CHAINS, 0) for part in (asked.observations, asked.masks))
        chains = self._try_moves(rows, masks, -(-self.budget // _ADVICE_CHAINS), cuts=False)
        losses = chains["lives_lost"] / chains["worlds"][:, None]
        # Guesses within a chain depend on each other, so the interval is taken between chains.
        errors = t_quantile(_ADVICE_CHAINS - 1) * losses.std(0, ddof=1) / np.sqrt(_ADVICE_CHAINS)
        # Play-outs that all agree may still have missed a rare outcome.
        errors = np.maximum(errors, Z**2 / chains["worlds"].sum())
        advice = [
            Advice(action, action_name(action), mean, (max(mean - error, 0.0), mean + error))
            for action, mean, error in zip(
                actions, losses.mean(0).tolist(), errors.tolist(), strict=False
            )
        ]
        rewards = dict(zip(actions, chains["reward"].sum(0), strict=False))
        return sorted(advice, key=lambda each: (each.lives_lost, -rewards[each.action]))

    def _try_moves(
        self, rows: np.ndarray, legal: np.ndarray, budget: int, cuts: bool
    ) -> np.ndarray:
        scratch, chain = scratch_games(rows, 2, self.in_force), np.zeros(1, CHAIN)
        out = np.zeros(len(rows), WEIGHING)
        # A few rows a call, since compiled code cannot be interrupted.
        at_once = max(1, 100 * DEFAULT_BUDGET // budget)
        for start in range(0, len(rows), at_once):
            part, key = slice(start, start + at_once), self._rng.integers(2**64, dtype=np.uint64)
            if not weigh_moves(
                rows[part], legal[part], scratch, chain, THRESHOLD_PLANS, key, budget, cuts,
                out[part],
            ):  # fmt: skip
                raise InputError("An observation and its mask are no position under these rules")
        return out
