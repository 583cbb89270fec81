"""A PettingZoo wrapper for libraries that cannot take the dead step of a player who goes out."""

from collections.abc import Mapping
from typing import Any

from pettingzoo.utils import BaseWrapper


class SeatsStay(BaseWrapper):
    """Takes the dead steps itself, and keeps every seat in the dictionaries to the match's end.

    Read rewards from `rewards` after each step: a seat that is out is never selected again.
    """

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> None:
        self.env.reset(seed=seed, options=options)
        self._note_results()

    def step(self, action: Any) -> None:
        self.env.step(action)
        self._note_results()
        while not all(self.terminations.values()) and self.terminations[self.agent_selection]:
            self.env.step(None)

    def _note_results(self) -> None:
        seats = self.possible_agents
        self.rewards = {seat: self.env.rewards.get(seat, 0.0) for seat in seats}
        self.terminations = {seat: self.env.terminations.get(seat, True) for seat in seats}
        self.truncations = dict.fromkeys(seats, False)
        self.infos = {seat: self.env.infos.get(seat, {}) for seat in seats}
