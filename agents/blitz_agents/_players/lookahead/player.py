"""The player that improves on another by looking one move ahead."""

import hashlib
from typing import Any

import numpy as np

from blitz_common import checked_seed, derive_small_seed, whole
from blitz_env import Rules
from blitz_env.internal import HISTORY

from ..agent import Player
from ..load import load
from ..search import MAX_BUDGET
from .model import SOME_SLIPS, Model
from .play_outs import Simulator, Verdict

DEFAULT_BUDGET = 100_000
_STEP = 30.0  # by how many nats a life moves a logit
_LEAST_CHANCE = 0.002  # lets a move in that the agent never makes
_POSITIONS_AT_ONCE = 32


def regularised(verdict: Verdict) -> np.ndarray:
    """One step of mirror descent, as in update-equivalence search (Sokota et al. 2024)."""
    weights = (verdict.own + _LEAST_CHANCE) * np.exp(-_STEP * verdict.shortfalls)
    return weights / weights.sum()


class LookAhead(Player):
    """It reads the others as if they played like `agent`, and shifts that agent's own chances
    towards the moves that do better in play-outs. `budget` counts simulated moves for a decision.
    """

    reads, observes = HISTORY, HISTORY.name
    deterministic = False
    thinks = True

    def __init__(
        self,
        agent: Any = "champion",
        *,
        rules: Rules | None = None,
        budget: int = DEFAULT_BUDGET,
        seed: int | None = 0,
    ) -> None:
        seed, self.budget = checked_seed(seed), whole("budget", budget, 1, MAX_BUDGET)
        self._agent = base = load(agent, rules, derive_small_seed(seed, "model"))
        self.name = f"lookahead on {base.name}"
        self.name += "" if budget == DEFAULT_BUDGET else f" (budget {budget})"
        self.rules, self.concurrent, self.digests = base.rules, base.concurrent, base.digests
        self._follow(base.in_force)
        self.reseed(seed)

    def made_for(self, players: int) -> Rules | None:
        return self._agent.made_for(players)

    def _follow(self, rules: Rules) -> None:
        model = Model(self._agent.for_rules(rules), rules, SOME_SLIPS)
        self.in_force, self._simulator = rules, Simulator(model, self.budget)

    def weigh(self, observations: np.ndarray, masks: np.ndarray, state: Any) -> tuple[Any, Any]:
        chances, simulator = masks.astype(np.float64), self._simulator
        choosing = np.flatnonzero(masks.sum(1) > 1)
        for start in range(0, len(choosing), _POSITIONS_AT_ONCE):
            rows = choosing[start : start + _POSITIONS_AT_ONCE]
            # Seeded by the position, so that its chances are a policy that can be scored exactly.
            seeds = [int(hashlib.sha256(row).hexdigest(), 16) for row in observations[rows]]
            beliefs = list(map(simulator.belief, observations[rows], seeds))
            choices = list(map(np.flatnonzero, masks[rows]))
            verdicts = simulator.compare(beliefs, choices, seeds)
            for row, actions, verdict in zip(rows, choices, verdicts, strict=True):
                chances[row, actions] = regularised(verdict)
        return chances, state
