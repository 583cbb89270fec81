"""A trained network that plays with NumPy alone."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from blitz_common import InputError, PathLike, checked_seed, derive_seed, one_of, reworded
from blitz_env import Rules
from blitz_env.internal import Converted, View, convert, find_view, players_of
from blitz_env.internal.engine import ACTIONS, replace_illegal

from . import policy_file
from .agent import Agent

_ACTIVATIONS = {
    "relu": lambda values: np.maximum(values, 0, out=values),
    "tanh": lambda values: np.tanh(values, out=values),
}
_ROWS_AT_ONCE = 2048  # keeps the activations in cache


class Network(Agent):
    """An agent that feeds one view to a network of `width` inputs."""

    def __init__(self, view: View, width: int) -> None:
        self._view, self._width = view, width
        self.observes = Agent.observes if view.from_cards else view.name

    def reseed(self, seed: int) -> None:
        self._rng = np.random.default_rng(derive_seed(seed, "policy"))

    def _inputs(self, observations: ArrayLike, masks: ArrayLike) -> Converted:
        seen = convert(observations, masks, self._view)
        if seen.observations.shape[1] != self._width:
            self._check_table(players_of(seen.observations.shape[1]))
        return seen

    def _check_table(self, players: int) -> None:
        if self._view.width(players) != self._width:
            raise InputError(
                f"{self.name} reads the {self._view.name} view of {players_of(self._width)} "
                f"players, so it cannot play at a table of {players}"
            )


class Policy(Network):
    """An MLP from a view to one number an action.

    `layers` are (weight, bias) pairs with weights shaped (outputs, inputs), as in PyTorch. A
    `compact` policy plays at any table, any other only at the size it was made for. One that
    is not `masked` chooses among all actions, and an illegal choice is replaced as the
    environments do. `normalize` is (mean, scale, clip), applied as `(x - mean) * scale` first.
    """

    def __init__(
        self,
        layers: Sequence[tuple[ArrayLike, ArrayLike]],
        *,
        view: str = "compact",
        activation: str = "relu",
        rules: Rules | None = None,
        deterministic: bool = True,
        masked: bool = True,
        normalize: tuple[ArrayLike, ArrayLike, ArrayLike] | None = None,
        settings: Mapping[str, Any] | None = None,
        seed: int | None = None,
    ) -> None:
        self.layers = [(_numbers(weight), _numbers(bias)) for weight, bias in layers]
        self.normalize = None if normalize is None else tuple(map(_numbers, normalize))
        if not self.layers or any(weight.ndim != 2 for weight, _ in self.layers):
            raise InputError("A policy needs at least one layer, each with a matrix of weights")
        super().__init__(find_view(view), self.layers[0][0].shape[1])
        self.view = self._view.full_name
        self.activation = one_of("activation", activation, _ACTIVATIONS)
        self.deterministic = one_of("deterministic", deterministic, (True, False))
        self.masked = one_of("masked", masked, (True, False))
        self.settings = dict(settings or {})
        self.name = "policy"
        self.rules = self._check_shapes(rules)
        self.reseed(checked_seed(seed))

    def _check_shapes(self, rules: Rules | None) -> Rules:
        view = self._view
        rules = rules or Rules(players=players_of(self._width, view))
        width = view.width(rules.players)
        if self.normalize and [part.shape for part in self.normalize] != [(width,), (width,), ()]:
            raise InputError(f"normalize must be {width} means, {width} scales and one clip")
        for index, (weight, bias) in enumerate(self.layers):
            if weight.shape[1] != width or bias.shape != weight.shape[:1]:
                raise InputError(
                    f"Layer {index} has weights {weight.shape} and biases {bias.shape}, "
                    f"which do not fit its {width} inputs"
                )
            width = len(bias)
        if width != view.actions.count:
            raise InputError(f"The {view.name} view has {view.actions.count} actions, not {width}")
        return rules

    def save(self, path: PathLike) -> None:
        """Write a policy file, replacing any file at `path`."""
        policy_file.write(self, path)

    def act(self, observations: ArrayLike, masks: ArrayLike) -> np.ndarray:
        logits, card_actions, legal = self._consider(observations, masks)
        if not self.deterministic:
            logits = logits + self._rng.gumbel(size=logits.shape)
        actions = card_actions[np.arange(len(logits)), logits.argmax(1)]
        if not self.masked:
            replace_illegal(legal, actions)
        return actions

    def probabilities(self, observations: ArrayLike, masks: ArrayLike) -> np.ndarray:
        """The chance (N, 55) of each `cards` action when sampling. Illegal ones have none."""
        logits, card_actions, legal = self._consider(observations, masks)
        chances = np.zeros((len(logits), ACTIONS))
        rows = np.flatnonzero(legal.any(1))
        logits, legal = logits[rows].astype(np.float64), legal[rows]
        weights = np.exp(logits - logits.max(1, keepdims=True))
        weights /= weights.sum(1, keepdims=True)
        for choice in range(weights.shape[1]):
            actions = card_actions[rows, choice]
            replace_illegal(legal, actions)
            chances[rows, actions] += weights[:, choice]
        return chances

    def _consider(
        self, observations: ArrayLike, masks: ArrayLike
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The network's outputs, the card action behind each, and the `cards` masks."""
        inputs, allowed, card_actions, legal = self._inputs(observations, masks)
        logits = np.empty(allowed.shape, np.float32)
        for start in range(0, len(inputs), _ROWS_AT_ONCE):
            chunk = slice(start, start + _ROWS_AT_ONCE)
            logits[chunk] = self._forward(inputs[chunk].astype(np.float32, copy=False))
        # Finite, so that no overflow can lift a masked action over a legal one.
        np.nan_to_num(logits, copy=False)
        if self.masked:
            logits[~allowed] = -np.inf
        return logits, card_actions, legal

    def _forward(self, values: np.ndarray) -> np.ndarray:
        if self.normalize:
            mean, scale, clip = self.normalize
            values = np.clip((values - mean) * scale, -clip, clip)
        for index, (weight, bias) in enumerate(self.layers):
            if index:
                values = _ACTIVATIONS[self.activation](values)
            values = values @ weight.T
            values += bias
        return values


def read_policy(path: Path, seed: int = 0) -> Policy:
    file = policy_file.file_at(path)
    if not file.is_file():
        raise InputError(f"There is no policy file at {file}")
    arguments = policy_file.read(file)
    with reworded(f"{file} is a damaged policy file: "):
        policy = Policy(**arguments, seed=seed)
    policy.name = str(path)
    return policy


def _numbers(values: ArrayLike) -> np.ndarray:
    numbers = np.asarray(values).astype(np.float32, order="C")
    if not np.isfinite(numbers).all():
        raise InputError("A policy's weights must be finite numbers")
    return numbers
