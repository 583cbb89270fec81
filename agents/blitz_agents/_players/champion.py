"""The pretrained policies that ship with Blitz."""

import copy
import dataclasses
import warnings
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from blitz_common import derive_seed
from blitz_env import Rules, layout
from blitz_env.internal import as_masks, as_rows, players_of

from .agent import RuleFollower
from .policy import Policy, read_policy

_FOLDER = Path(__file__).parents[1] / "champions"
# By version, each network's file and the fewest players still in that it plays for.
CHAMPIONS = {
    "champion-v0": {"v0/duel": 2, "v0/table": 3, "v0/crowd": 5},
    "champion-v1": {"v1/duel": 2, "v1/table": 3},
}
NEWEST_CHAMPION = [*CHAMPIONS][-1]


class Champion(RuleFollower):
    """Hands each decision to the network for the number of players still in."""

    def __init__(self, name: str, rules: Rules, seed: int) -> None:
        self.name, self._fewest = name, list(CHAMPIONS[name].values())
        self._policies = [read_policy(_FOLDER / f"{file}.safetensors") for file in CHAMPIONS[name]]
        self.reseed(seed)
        self._follow(rules)

    @property
    def deterministic(self) -> bool:
        return self._policies[0].deterministic

    @deterministic.setter
    def deterministic(self, deterministic: bool) -> None:
        # Copies of a champion share their policies until one of them is changed.
        self._policies = [copy.copy(policy) for policy in self._policies]
        for policy in self._policies:
            policy.deterministic = deterministic

    def _follow(self, rules: Rules) -> None:
        self.rules = rules
        self._policies = [policy._for_rules(rules) for policy in self._policies]
        standard = dataclasses.asdict(Rules(players=rules.players))
        changed = [f"{k}={v!r}" for k, v in dataclasses.asdict(rules).items() if v != standard[k]]
        if changed:
            warnings.warn(
                f"The champion was not trained with {', '.join(changed)}. "
                "It plays legally, but may not play well.",
                stacklevel=1,  # one place, so Python shows it once however often it is loaded
            )

    def reseed(self, seed: int) -> None:
        for index, policy in enumerate(self._policies):
            policy.reseed(derive_seed(seed, index))

    def policy_for(self, players: int) -> Policy:
        """The network that plays while this many players are in."""
        return self._policies[int(self._choose(np.array(players)))]

    def act(self, observations: ArrayLike, masks: ArrayLike) -> np.ndarray:
        rows = as_rows(observations)
        return self._delegate("act", rows, masks, np.empty(len(rows), np.int64))

    def probabilities(self, observations: ArrayLike, masks: ArrayLike) -> np.ndarray:
        """The chance (N, 55) of each action when sampling."""
        rows = as_rows(observations)
        return self._delegate("probabilities", rows, masks, np.empty(np.shape(masks)))

    def _choose(self, players_in: np.ndarray) -> np.ndarray:
        return np.digitize(players_in, self._fewest[1:])

    def _delegate(
        self, method: str, rows: np.ndarray, masks: ArrayLike, out: np.ndarray
    ) -> np.ndarray:
        legal = as_masks(masks, rows)
        in_play = layout(players=players_of(rows.shape[1]))["in_play"]
        chosen = self._choose(rows[:, in_play].sum(1))
        for index in np.unique(chosen):
            policy, picked = self._policies[index], chosen == index
            out[picked] = getattr(policy, method)(rows[picked], legal[picked])
        return out
