"""Closed decisions, and their returns along each seat's own play."""

import functools
import numbers
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from blitz_common import InputError

from .._engine.credit import ENDED, trace_advantages


def sums_onward(terms: np.ndarray, successors: np.ndarray, decay: float) -> np.ndarray:
    """Each term, plus `decay` times the sum at its successor if it has one."""
    terms, sums = terms.astype(np.float32), np.empty(len(terms), np.float32)
    # As one game's advantages, with values of zero.
    trace_advantages(1, 1, np.zeros_like(sums), terms, successors, float(decay), sums)
    return sums


@dataclass(frozen=True, eq=False)
class Transitions:
    """A row for each decision, in the order of play."""

    observations: np.ndarray
    masks: np.ndarray
    actions: np.ndarray
    rewards: np.ndarray  # all that its seat was paid until its next decision, or its episode's end
    terminated: np.ndarray  # the seat's episode ended, so it has no next decision
    games: np.ndarray
    seats: np.ndarray
    extras: dict[str, np.ndarray]
    # The observations and masks of these rows and then of the open ones, and each row's next one.
    _seen: tuple[np.ndarray, np.ndarray] = field(repr=False)
    _successors: np.ndarray = field(repr=False)

    def __len__(self) -> int:
        return len(self.actions)

    @functools.cached_property
    def next_observations(self) -> np.ndarray:
        """At the same seat's next decision, or zeros. They are gathered when first asked for."""
        return self._at_next(self._seen[0])

    @functools.cached_property
    def next_masks(self) -> np.ndarray:
        return self._at_next(self._seen[1])

    def _at_next(self, column: np.ndarray) -> np.ndarray:
        following = column.take(self._successors, 0)
        following[self.terminated] = 0
        return following

    def returns(
        self, next_values: ArrayLike | None = None, *, gamma: float = 1.0, gae_lambda: float = 1.0
    ) -> np.ndarray:
        """The λ-return of each decision, along its seat's own decisions.

        `next_values` are those of `next_observations`, and are ignored where `terminated`. They
        stand in for all that has yet to be played. With whole episodes and λ = 1 none are needed.
        """
        for name, share in (("gamma", gamma), ("gae_lambda", gae_lambda)):
            if not (isinstance(share, numbers.Real) and 0 <= float(share) <= 1):
                raise InputError(f"{name} must be a number from 0 to 1, not {share!r}")
        linked = ~self.terminated & (self._successors < len(self))
        weights, terms = ~self.terminated - gae_lambda * linked, self.rewards
        if next_values is not None:
            values = np.where(self.terminated, 0, self._a_row_each("next_values", next_values))
            terms = terms + gamma * weights * values
        elif weights.any():
            raise InputError(
                "These returns need next_values. Only those of take(whole_episodes=True) with "
                "gae_lambda=1 can do without."
            )
        return sums_onward(terms, np.where(linked, self._successors, ENDED), gamma * gae_lambda)

    def advantages(
        self,
        values: ArrayLike,
        next_values: ArrayLike | None = None,
        *,
        gamma: float = 1.0,
        gae_lambda: float = 1.0,
    ) -> np.ndarray:
        """Generalised advantage estimates: the `returns`, less the values of `observations`."""
        returns = self.returns(next_values, gamma=gamma, gae_lambda=gae_lambda)
        return returns - self._a_row_each("values", values)

    def _a_row_each(self, name: str, given: ArrayLike) -> np.ndarray:
        values = np.asarray(given, np.float32)
        if values.shape != (len(self),):
            raise InputError(
                f"{name} must be one number a decision, shape {(len(self),)}, not {values.shape}"
            )
        return values
