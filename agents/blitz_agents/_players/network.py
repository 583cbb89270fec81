"""Agents that feed a view to a network, and how a network's scores become a move."""

import copy
from abc import abstractmethod
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from blitz_common import InputError, PathLike, derive_seed, one_of
from blitz_env import Rules
from blitz_env.internal import Converted, View, convert, players_of
from blitz_env.internal.engine import ACTIONS, replace_illegal

from .agent import Agent

ONNX_SUFFIX = ".onnx"


def is_onnx(path: PathLike | None) -> bool:
    return path is not None and Path(path).suffix.lower() == ONNX_SUFFIX


class Network(Agent):
    """An agent that feeds one view to a network of `width` inputs."""

    suffix = ONNX_SUFFIX  # of the file that `save` writes
    rules = Rules()  # those it was made for, where they are known
    _given: Rules | None = None  # those it was loaded for, if their pack is another

    def __init__(self, view: View, width: int) -> None:
        self._view, self._width = view, width
        self.observes = Agent.observes if view.from_cards else view.name

    def save(self, path: PathLike) -> None:
        """Write the agent's file, replacing any file at `path`."""
        if self.suffix == ONNX_SUFFIX and not is_onnx(path):
            raise InputError(
                "A policy file holds only a plain MlpPolicy or Sequential, with ReLU or Tanh. "
                f"For this network, give a name that ends in .onnx, not {path}."
            )
        if self.suffix != ONNX_SUFFIX and is_onnx(path):
            raise InputError(f"This is no ONNX network. End its name in {self.suffix}, not {path}.")
        self._write(path)

    @abstractmethod
    def _write(self, path: PathLike) -> None: ...

    def reseed(self, seed: int) -> None:
        self._rng = np.random.default_rng(derive_seed(seed, "policy"))

    def _for_rules(self, rules: Rules) -> Self:
        """The compact view is worked out with the pack."""
        if rules.pack == (self._given or self.rules).pack:
            return self
        twin = copy.copy(self)
        twin._given = rules
        return twin

    def _inputs(self, observations: ArrayLike, masks: ArrayLike) -> Converted:
        seen = convert(observations, masks, self._view, self._given or self.rules)
        if seen.observations.shape[1] != self._width:
            self._check_table(players_of(seen.observations.shape[1]))
        return seen

    def _check_table(self, players: int) -> None:
        if self._view.width(players) != self._width:
            raise InputError(
                f"{self.name} reads the {self._view.name} view of {players_of(self._width)} "
                f"players, so it cannot play at a table of {players}"
            )


class ScoringNetwork(Network):
    """A network with one score for each action of its view.

    It plays the best, or unless `deterministic` samples: from the softmax of the scores, or with an
    `epsilon` at random that often. One that is not `masked` chooses among all actions, and an
    illegal choice is replaced as the environments do.
    """

    def _choose_by(self, deterministic: bool, masked: bool, epsilon: float | None) -> None:
        self.deterministic = one_of("deterministic", deterministic, (True, False))
        self.masked = one_of("masked", masked, (True, False))
        if not (epsilon is None or (isinstance(epsilon, int | float) and 0 <= epsilon <= 1)):
            raise InputError(f"epsilon must be None or a number from 0 to 1, not {epsilon!r}")
        self.epsilon = epsilon

    @abstractmethod
    def _scores(self, seen: Converted) -> np.ndarray: ...

    def act(self, observations: ArrayLike, masks: ArrayLike) -> Any:
        seen = self._inputs(observations, masks)
        return self._choose(self._scores(seen), seen)

    def probabilities(self, observations: ArrayLike, masks: ArrayLike) -> np.ndarray:
        """The chance (N, 55) of each `cards` action when sampling. Illegal ones have none."""
        seen = self._inputs(observations, masks)
        chances, rows = np.zeros((len(seen.masks), ACTIONS)), np.flatnonzero(seen.card_masks.any(1))
        logits = self._logits(self._scores(seen), seen, sampling=True)[rows].astype(np.float64)
        weights, legal = np.exp(logits - logits.max(1, keepdims=True)), seen.card_masks[rows]
        weights /= weights.sum(1, keepdims=True)
        for choice in range(weights.shape[1]):
            actions = seen.card_actions[rows, choice]
            replace_illegal(legal, actions)
            chances[rows, actions] += weights[:, choice]
        return chances

    def _choose(self, scores: np.ndarray, seen: Converted) -> np.ndarray:
        logits = self._logits(scores, seen, sampling=not self.deterministic)
        if not self.deterministic:
            logits = logits + self._rng.gumbel(size=logits.shape)
        actions = seen.card_actions[np.arange(len(logits)), logits.argmax(1)]
        if not self.masked:
            replace_illegal(seen.card_masks, actions)
        return actions

    def _logits(self, scores: np.ndarray, seen: Converted, sampling: bool) -> np.ndarray:
        allowed = seen.masks if self.masked else np.ones_like(seen.masks)
        # Finite, so that no overflow can lift a masked action over a legal one.
        logits = np.where(allowed, np.nan_to_num(scores), -np.inf)
        if self.epsilon is None or not sampling:
            return logits
        chances = self.epsilon * allowed / np.maximum(allowed.sum(1, keepdims=True), 1)
        chances[np.arange(len(logits)), logits.argmax(1)] += 1 - self.epsilon
        with np.errstate(divide="ignore"):
            return np.log(chances)
