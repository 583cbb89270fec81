"""The pretrained policies that ship with Blitz."""

from pathlib import Path
from typing import Any

import numpy as np

from blitz_common import InputError, PathLike
from blitz_env import Rules
from blitz_env.internal import leaves_three_of_a_kind, players_in_compact
from blitz_env.internal.engine import FIRST_DISCARD, TAKE

from .network import Network, Scorer
from .policy import Mlp, Policy, read_policy

_FOLDER = Path(__file__).parents[1] / "champions"
# By version: its view, and each network's file with the fewest players in that it plays for.
CHAMPIONS = {
    "champion-v0": ("compact-v0", {"v0/duel": 2, "v0/table": 3, "v0/crowd": 5}),
    "champion-v1": ("compact-v1", {"v1/duel": 2, "v1/table": 3}),
}
NEWEST_CHAMPION = [*CHAMPIONS][-1]
_TOLD_OF_THREE_OF_A_KIND = {"champion-v1"}  # whose networks never met that rule
_FOR_CERTAIN = 1000  # added to a score


class _ByPlayersIn(Scorer):
    """Hands each decision to the network for the number of players still in."""

    suffix, rows_at_once = Mlp.suffix, Mlp.rows_at_once

    def __init__(self, view: str, files: dict[str, int]) -> None:
        self.policies = [read_policy(_FOLDER / f"{file}{self.suffix}", view=view) for file in files]
        self.view, self.width = self.policies[0].reads, self.policies[0].scorer.width
        self._fewest = list(files.values())

    def index(self, players_in: Any) -> Any:
        return np.searchsorted(self._fewest[1:], players_in, "right")

    def __call__(self, observations: np.ndarray, masks: np.ndarray, state: Any) -> tuple[Any, Any]:
        chosen = self.index(players_in_compact(observations))
        if (chosen == chosen[0]).all():  # which saves copying the rows
            return self.policies[chosen[0]].scorer(observations, masks, None)
        scores = np.empty(masks.shape, np.float32)
        for index, policy in enumerate(self.policies):
            own = chosen == index
            scores[own] = policy.scorer(observations[own], masks[own], None)[0]
        return scores, None

    def write(self, network: Any, path: PathLike) -> None:
        raise InputError(f"{network.name} is several networks. Save its policy_for(players).")


class Champion(Network):
    scorer: _ByPlayersIn

    def __init__(self, name: str, seed: int) -> None:
        scorer = _ByPlayersIn(*CHAMPIONS[name])
        super().__init__(scorer, name, deterministic=not scorer.policies[0].samples, seed=seed)

    @property
    def plays_as_its_policies(self) -> bool:
        return not (self.in_force.three_of_a_kind and self.name in _TOLD_OF_THREE_OF_A_KIND)

    def scores(self, observations: np.ndarray, masks: np.ndarray, state: Any) -> tuple[Any, Any]:
        """Its networks see what three of a kind is worth, but only learnt to keep suits."""
        scores, state = super().scores(observations, masks, state)
        if not self.plays_as_its_policies:
            threes = leaves_three_of_a_kind(observations)
            held, on_offer = threes[:, -1], threes[:, :-1].any(1)
            scores[:, FIRST_DISCARD:] += _FOR_CERTAIN * threes
            scores[:, TAKE] += _FOR_CERTAIN * np.where(held, -1, on_offer)
        return scores, state

    def made_for(self, players: int) -> Rules:
        return Rules(players=players)

    def policy_for(self, players: int) -> Policy:
        return self.scorer.policies[self.scorer.index(players)]
