"""The one network agent: a function scores the actions of a view, and the scores become a move."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

import numpy as np

from blitz_common import InputError, NotFiniteError, PathLike, checked_seed, one_of
from blitz_env import Rules
from blitz_env.internal import View, players_of

from .._kernels.choosing import SOFTMAX, soften
from .agent import Agent, Player
from .honesty import check_rows_apart, sample_positions

ONNX_SUFFIX = ".onnx"
MAX_NETWORK_BYTES = 2**30  # in a file
_TINY = 1e-37
_ROUNDING = 1e-2  # in a sum of probabilities


def is_onnx(path: PathLike | None) -> bool:
    return path is not None and Path(path).suffix.lower() == ONNX_SUFFIX


class Scorer(ABC):
    """Float32 observations of one view, `width` wide, to a score for each of its actions."""

    view: View
    width: int
    memory: np.ndarray | None = None  # one seat's at the start of a match, if it has any
    suffix = ONNX_SUFFIX  # of the file that `write` makes
    rows_at_once = 4096
    concurrent = True

    @abstractmethod
    def __call__(self, observations: np.ndarray, masks: np.ndarray, state: Any) -> tuple[Any, Any]:
        """The scores, and the next state."""

    @abstractmethod
    def write(self, network: Any, path: PathLike) -> None: ...


def check_ending(path: PathLike, suffix: str) -> None:
    """Refuse a name by which a file of this `suffix` would be read as ONNX."""
    if suffix != ONNX_SUFFIX and is_onnx(path):
        raise InputError(f"This is no ONNX network. End its name in {suffix}, not {path}.")


class Network(Player):
    """It plays the action with the best score, or unless it is `deterministic` samples one.

    Samples follow the softmax of the scores, or with an `epsilon` are at random that often. One
    that is not `masked` chooses among all actions, and an illegal choice is replaced.
    """

    suffix: str

    def __init__(
        self,
        scorer: Scorer,
        name: str,
        *,
        rules: Rules | None = None,
        deterministic: bool = True,
        masked: bool = True,
        epsilon: float | None = None,
        seed: int | None = 0,
    ) -> None:
        if not (epsilon is None or (isinstance(epsilon, int | float) and 0 <= epsilon <= 1)):
            raise InputError(f"epsilon must be None or a number from 0 to 1, not {epsilon!r}")
        self.scorer, self.name, self.epsilon = scorer, name, epsilon
        self.deterministic = one_of("deterministic", deterministic, (True, False))
        self.masked = one_of("masked", masked, (True, False))
        self.reads, self.suffix, self.concurrent = scorer.view, scorer.suffix, scorer.concurrent
        self.observes = Agent.observes if self.reads.from_cards else self.reads.name
        table = Rules(players=players_of(scorer.width, scorer.view))
        self.rules = rules or (None if self.reads.from_cards else table)
        self._follow(rules or table)
        if scorer.memory is not None:
            self.remembers, self.initial_state = True, scorer.memory.copy
        self._scores_are_chances = False
        self.reseed(checked_seed(seed))

    def _follow(self, rules: Rules) -> None:
        self._check_width(self.reads.width(rules.players))
        self.in_force = rules

    def _check_width(self, width: int) -> None:
        if width != self.scorer.width:
            own, asked = (players_of(each, self.reads) for each in (self.scorer.width, width))
            raise InputError(
                f"{self.name} reads the {self.reads.name} view of {own} players, so it cannot play "
                f"at a table of {asked}"
            )

    def vetted(self) -> "Network":
        """For a function that Blitz did not write: refuse it if it is broken."""
        observations, masks = sample_positions(self.reads, self.in_force)
        state = self.new_states(len(masks)) if self.remembers else None

        def scores(rows: Any) -> np.ndarray:
            seen, memory = (observations[rows], masks[rows]), _rows_of(state, rows)
            if self.remembers:  # rows that mix in the memory show a decision later
                _, memory = self.scores(*seen, memory)
            return self.scores(*seen, memory)[0]

        self.weigh(observations, masks, state)
        check_rows_apart(self.name, scores, len(masks))
        self._scores_are_chances = _are_chances(scores(np.arange(len(masks))), masks)
        return self

    def scores(self, observations: np.ndarray, masks: np.ndarray, state: Any) -> tuple[Any, Any]:
        self._check_width(observations.shape[1])
        scores, step = np.empty(masks.shape, np.float32), self.scorer.rows_at_once
        state = None if state is None else state.astype(np.float32)
        for rows in (slice(start, start + step) for start in range(0, len(masks), step)):
            inputs = observations[rows].astype(np.float32, copy=False), masks[rows]
            part, after = self.scorer(*inputs, _rows_of(state, rows))
            self._fill(scores[rows], part, "scores")
            if state is not None:
                self._fill(state[rows], after, "a next state")
        return scores, state

    def _fill(self, place: np.ndarray, output: Any, what: str) -> None:
        if np.shape(output) != place.shape:
            raise InputError(
                f"{self.name} gives {what} of the shape {np.shape(output)}, not {place.shape}"
            )
        place[...] = output

    def choose(self, observations: np.ndarray, masks: np.ndarray, state: Any) -> tuple[Any, Any]:
        if not self.deterministic:
            return super().choose(observations, masks, state)
        chances, state = self._chances(observations, masks, state, epsilon=0)
        return chances.argmax(1), state

    def weigh(self, observations: np.ndarray, masks: np.ndarray, state: Any) -> tuple[Any, Any]:
        return self._chances(observations, masks, state, self.epsilon)

    def _chances(
        self, observations: np.ndarray, masks: np.ndarray, state: Any, epsilon: float | None
    ) -> tuple[Any, Any]:
        scores, state = self.scores(observations, masks, state)
        if self._scores_are_chances:
            scores = np.log(np.maximum(scores, _TINY))
        chances, allowed = np.zeros(masks.shape), masks if self.masked else np.ones_like(masks)
        if not soften(scores, allowed, SOFTMAX if epsilon is None else float(epsilon), chances):
            raise NotFiniteError(f"{self.name} gives scores that are not finite numbers")
        return chances, state

    def save(self, path: PathLike) -> None:
        """Write the agent's file, replacing any file at `path`."""
        if self.suffix == ONNX_SUFFIX and not is_onnx(path):
            raise InputError(
                "A policy file holds only a plain MlpPolicy or Sequential, with ReLU or Tanh. "
                f"For this network, give a name that ends in .onnx, not {path}."
            )
        check_ending(path, self.suffix)
        self.scorer.write(self, path)


def _are_chances(scores: np.ndarray, masks: np.ndarray) -> bool:
    """Whether a softmax made them, masked afterwards or not. Scores of 0 and 1 are only marks."""
    if scores.min() < 0 or not (scores % 1).any():
        return False
    missing = 1 - scores.sum(1)
    accounted_for = missing.max() < _ROUNDING or not scores[~masks].any()
    return bool(missing.min() > -_ROUNDING and accounted_for)


def _rows_of(state: np.ndarray | None, rows: Any) -> np.ndarray | None:
    return None if state is None else state[rows]
