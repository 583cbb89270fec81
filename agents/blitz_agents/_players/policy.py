"""A trained network that plays with NumPy alone."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from blitz_common import InputError, NotFiniteError, PathLike, one_of, reworded
from blitz_env import Rules
from blitz_env.internal import View, find_view, players_of, resolve_rules

from .._kernels.layers import add_and_rectify
from . import policy_file
from .network import Network, Scorer

_ACTIVATIONS = {
    "relu": add_and_rectify,
    "tanh": lambda values, bias: np.tanh(values + bias, out=values),
}


class Mlp(Scorer):
    suffix = ".safetensors"
    rows_at_once = 1024  # keeps the activations in cache

    def __init__(self, view: View, layers: Any, activation: str, normalize: Any) -> None:
        self.view, self.activation = view, one_of("activation", activation, _ACTIVATIONS)
        self.layers = [(_numbers(weight), _numbers(bias)) for weight, bias in layers]
        self.normalize = None if normalize is None else tuple(map(_numbers, normalize))
        if not self.layers or any(weight.ndim != 2 for weight, _ in self.layers):
            raise InputError("A policy needs at least one layer, each with a matrix of weights")
        self.width = width = self.layers[0][0].shape[1]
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

    @np.errstate(all="ignore")  # whatever the caller has set; scores that overflow are refused
    def __call__(self, observations: np.ndarray, masks: np.ndarray, state: Any) -> tuple[Any, Any]:
        values = observations
        if self.normalize:
            mean, scale, clip = self.normalize
            values = np.clip((values - mean) * scale, -clip, clip)
        *hidden, (last_weight, last_bias) = self.layers
        for weight, bias in hidden:
            _ACTIVATIONS[self.activation](values := values @ weight.T, bias)
        return values @ last_weight.T + last_bias, None

    def write(self, network: "Policy", path: PathLike) -> None:
        policy_file.write(network, path)


class Policy(Network):
    """An MLP from a view to one number an action.

    `layers` are (weight, bias) pairs with weights shaped (outputs, inputs), as in PyTorch. A
    `compact` policy plays at any table, any other only at the size it was made for. `normalize` is
    (mean, scale, clip), applied as `(x - mean) * scale` first.
    """

    rules: Rules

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
        mlp = Mlp(find_view(view), layers, activation, normalize)
        super().__init__(
            mlp,
            "policy",
            rules=resolve_rules(rules or {"players": players_of(mlp.width, mlp.view)}),
            deterministic=deterministic,
            masked=masked,
            epsilon=epsilon,
            seed=seed,
        )
        self.layers, self.activation, self.normalize = mlp.layers, mlp.activation, mlp.normalize
        self.view, self.settings = mlp.view.full_name, dict(settings or {})

    def policy_for(self, players: int) -> "Policy":
        return self


def read_policy(file: Path, seed: int = 0, **changes: Any) -> Policy:
    arguments = policy_file.read(file)
    with reworded(f"{file} is a policy file that is damaged, or from a newer Blitz: "):
        return Policy(**arguments | changes, seed=seed)


def _numbers(values: ArrayLike) -> np.ndarray:
    numbers = np.asarray(values).astype(np.float32, order="C")
    if not np.isfinite(numbers).all():
        raise NotFiniteError("A policy's weights must be finite numbers")
    return numbers
