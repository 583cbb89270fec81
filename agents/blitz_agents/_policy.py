"""A trained network that plays with NumPy alone."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from blitz_env import Rules
from blitz_env._checks import one_of
from blitz_env._engine import kernels
from blitz_env._engine.state import ACTIONS
from blitz_env._files import PathLike
from blitz_env._rules import Options
from blitz_env._seeds import checked_seed, derive_seed
from blitz_env._views import (
    action_count,
    as_masks,
    as_rows,
    compact_masks,
    compact_with_actions,
    players_of,
    view_width,
)

from . import _policy_file
from ._agent import Agent

_ACTIVATIONS = {
    "relu": lambda values: np.maximum(values, 0, out=values),
    "tanh": lambda values: np.tanh(values, out=values),
}
_ROWS_AT_ONCE = 2048  # keeps the activations in cache


class Policy(Agent):
    """A multi-layer perceptron from a view to one number an action.

    `layers` are (weight, bias) pairs with weights shaped (outputs, inputs), as in PyTorch. A
    `compact` policy plays at any table, a `cards` one only at the size it was made for. One that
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
        self.view = f"{Options.of(view=view).view}-v0"
        self.activation = one_of("activation", activation, _ACTIVATIONS)
        self.deterministic = one_of("deterministic", deterministic, (True, False))
        self.masked = one_of("masked", masked, (True, False))
        self.settings = dict(settings or {})
        self.name = "policy"
        self._compact = self.view == "compact-v0"
        self.rules = self._check_shapes(rules)
        self.reseed(checked_seed(seed))

    def _check_shapes(self, rules: Rules | None) -> Rules:
        if not self.layers or any(weight.ndim != 2 for weight, _ in self.layers):
            raise ValueError("A policy needs at least one layer, each with a matrix of weights")
        inputs = self.layers[0][0].shape[1]
        rules = rules or Rules(players=2 if self._compact else players_of(inputs))
        view = self.view.removesuffix("-v0")
        width = view_width(view, rules.players)
        if self.normalize and [part.shape for part in self.normalize] != [(width,), (width,), ()]:
            raise ValueError(f"normalize must be {width} means, {width} scales and one clip")
        for index, (weight, bias) in enumerate(self.layers):
            if weight.shape[1] != width or bias.shape != weight.shape[:1]:
                raise ValueError(
                    f"Layer {index} has weights {weight.shape} and biases {bias.shape}, "
                    f"which do not fit its {width} inputs"
                )
            width = len(bias)
        if width != action_count(view):
            raise ValueError(f"The {view} view has {action_count(view)} actions, not {width}")
        return rules

    def reseed(self, seed: int) -> None:
        self._dice = np.random.default_rng(derive_seed(seed, "policy"))

    def save(self, path: PathLike) -> None:
        """Write a policy file, replacing any file at `path`."""
        _policy_file.write(self, path)

    def act(self, observations: ArrayLike, masks: ArrayLike) -> np.ndarray:
        logits, card_actions, legal = self._consider(observations, masks)
        if not self.deterministic:
            logits = logits + self._dice.gumbel(size=logits.shape)
        actions = card_actions[np.arange(len(logits)), logits.argmax(1)]
        if not self.masked:
            kernels.replace_illegal(legal, actions)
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
            kernels.replace_illegal(legal, actions)
            chances[rows, actions] += weights[:, choice]
        return chances

    def _consider(
        self, observations: ArrayLike, masks: ArrayLike
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The network's outputs, the card action behind each, and the `cards` masks."""
        rows = as_rows(observations)
        legal = as_masks(masks, len(rows))
        if self._compact:
            inputs, card_actions = compact_with_actions(rows)
            allowed = compact_masks(legal, card_actions)
        else:
            self._check_table(players_of(rows.shape[1]))
            inputs, allowed = rows, legal
            card_actions = np.broadcast_to(np.arange(ACTIONS), legal.shape)
        logits = np.empty(allowed.shape, np.float32)
        for start in range(0, len(rows), _ROWS_AT_ONCE):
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

    def _check_table(self, players: int) -> None:
        """Raise unless this policy can play at a table of this size."""
        if not self._compact and players != self.rules.players:
            raise ValueError(
                f"{self.name} reads the cards view of {self.rules.players} players, "
                f"so it cannot play at a table of {players}"
            )


def read_policy(path: Path, seed: int = 0) -> Policy:
    file = _policy_file.file_at(path)
    if not file.is_file():
        raise ValueError(f"There is no policy file at {file}")
    arguments = _policy_file.read(file)
    try:
        policy = Policy(**arguments, seed=seed)
    except ValueError as error:
        raise ValueError(f"{file} is a damaged policy file: {error}") from None
    policy.name = str(path)
    return policy


def _numbers(values: ArrayLike) -> np.ndarray:
    numbers = np.asarray(values).astype(np.float32, order="C")
    if not np.isfinite(numbers).all():
        raise ValueError("A policy's weights must be finite numbers")
    return numbers
