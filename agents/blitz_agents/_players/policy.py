"""A trained network that plays with NumPy alone."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from blitz_common import InputError, NotFiniteError, PathLike, checked_seed, one_of, reworded
from blitz_env import Rules
from blitz_env.internal import Converted, find_view, players_of, resolve_rules

from . import policy_file
from .network import ScoringNetwork

_ACTIVATIONS = {
    "relu": lambda values: np.maximum(values, 0, out=values),
    "tanh": lambda values: np.tanh(values, out=values),
}
_ROWS_AT_ONCE = 2048  # keeps the activations in cache


class Policy(ScoringNetwork):
    """An MLP from a view to one number an action.

    `layers` are (weight, bias) pairs with weights shaped (outputs, inputs), as in PyTorch. A
    `compact` policy plays at any table, any other only at the size it was made for. `normalize` is
    (mean, scale, clip), applied as `(x - mean) * scale` first.
    """

    suffix = ".safetensors"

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
        epsilon: float | None = None,
    ) -> None:
        self.layers = [(_numbers(weight), _numbers(bias)) for weight, bias in layers]
        self.normalize = None if normalize is None else tuple(map(_numbers, normalize))
        if not self.layers or any(weight.ndim != 2 for weight, _ in self.layers):
            raise InputError("A policy needs at least one layer, each with a matrix of weights")
        super().__init__(find_view(view), self.layers[0][0].shape[1])
        self.view = self._view.full_name
        self.activation = one_of("activation", activation, _ACTIVATIONS)
        self._choose_by(deterministic, masked, epsilon)
        self.settings = dict(settings or {})
        self.name = "policy"
        self.rules = self._check_shapes(rules)
        self.reseed(checked_seed(seed))

    def _check_shapes(self, rules: Rules | None) -> Rules:
        view = self._view
        rules = resolve_rules(rules or {"players": players_of(self._width, view)})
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

    def _write(self, path: PathLike) -> None:
        policy_file.write(self, path)

    def _scores(self, seen: Converted) -> np.ndarray:
        scores = np.empty(seen.masks.shape, np.float32)
        for start in range(0, len(scores), _ROWS_AT_ONCE):
            chunk = slice(start, start + _ROWS_AT_ONCE)
            scores[chunk] = self._forward(seen.observations[chunk].astype(np.float32, copy=False))
        return scores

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


def read_policy(file: Path, seed: int = 0) -> Policy:
    arguments = policy_file.read(file)
    with reworded(f"{file} is a policy file that is damaged, or from a newer Blitz: "):
        return Policy(**arguments, seed=seed)


def _numbers(values: ArrayLike) -> np.ndarray:
    numbers = np.asarray(values).astype(np.float32, order="C")
    if not np.isfinite(numbers).all():
        raise NotFiniteError("A policy's weights must be finite numbers")
    return numbers
