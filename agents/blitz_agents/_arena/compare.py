"""The difference between two agents that play the same deals against the same table."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from blitz_common import as_list, checked_seed
from blitz_env import Rules

from .._players.load import load
from .._players.own_game import choose_game
from .evaluate import Evaluation, RoundEvaluation, evaluate, largest_reward
from .statistics import mean_interval


@dataclass(frozen=True)
class Comparison:
    """`difference` is the first's win rate less the second's, or in rounds their mean rewards."""

    difference: float
    interval: tuple[float, float]  # 95%
    episode: str
    first: Evaluation | RoundEvaluation
    second: Evaluation | RoundEvaluation

    def to_dict(self) -> dict[str, Any]:
        """The result as plain values, ready for JSON."""
        return vars(self) | {"first": self.first.to_dict(), "second": self.second.to_dict()}


def compare(
    first: Any,
    second: Any,
    against: Any = "champion",
    *,
    rules: Rules | None = None,
    episode: str = "match",
    matches: int = 10_000,
    seed: int | None = 0,
    workers: int | None = None,
    **overrides: Any,
) -> Comparison:
    """`evaluate` two agents on the same deals, and pair their results set by set.

    The luck that they share drops out, so the more alike they play, the narrower the interval.
    """
    rivals = as_list(against)
    rules = choose_game([[first, second], rivals], rules, overrides, compare)
    options = {"rules": rules, "matches": matches, "seed": checked_seed(seed), "workers": workers}
    agents = [load(each, rules) for each in (first, second)]  # both, before either plays
    one, other = (evaluate(each, against, episode=episode, **options) for each in agents)
    gaps = np.subtract(one._set_totals, other._set_totals, dtype=np.float64) / rules.players
    bound = 2 * largest_reward(rules) if episode == "round" else 1
    return Comparison(float(gaps.mean()), mean_interval(gaps, bound), episode, one, other)
