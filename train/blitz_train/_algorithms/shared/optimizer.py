"""Adam, and Muon (Jordan and others, 2024): momentum, with a matrix's step made nearly orthogonal.

PyTorch's own Muon always works in bfloat16, which is very slow on processors that lack it. And its
optimiser classes start up the GPU, even to train on the CPU.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.optim.adam import adam

_FUSED_ADAMW: dict[str, Any] = {"fused": True, "decoupled_weight_decay": True, "eps": 1e-8}
_FUSED_ADAMW |= {"amsgrad": False, "maximize": False}
_MUON_MOMENTUM = 0.9
_MUON_WEIGHT_DECAY = 0.1
_MUON_STEP_SIZE = 0.8  # the root mean square of a step, in learning rates
_NEWTON_SCHULZ = [(3.4445, -4.775, 2.0315)] * 5
# Added to every gradient. A dead unit's momentum would otherwise decay into denormal numbers,
# which make a product of matrices several times slower.
_TRICKLE = 1e-15


class Descent(NamedTuple):
    """How a network learns. With `muon`, Adam has only the biases and the last layer."""

    muon: bool = True
    betas: tuple[float, float] = 0.9, 0.99
    weight_decay: float = 0.0  # of Adam's parameters, as in AdamW
    max_gradient_norm: float = 1.0


def orthogonalise(matrix: Tensor) -> Tensor:
    """The matrix with its singular values moved close to 1."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalise(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-7)
    for linear, cubic, quintic in _NEWTON_SCHULZ:
        gram = matrix @ matrix.T
        higher = torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic)
        matrix = torch.addmm(matrix, higher, matrix, beta=linear)
    return matrix


class Optimizer:
    """`parameters` are each layer's weight and bias. Muon orthogonalises in `dtype`."""

    def __init__(self, parameters: Sequence[Tensor], descent: Descent, dtype: torch.dtype) -> None:
        self._descent, self._dtype = descent, dtype
        self._gradient = torch.cat([torch.zeros_like(each).flatten() for each in parameters])
        parts = self._gradient.split([each.numel() for each in parameters])
        pairs = [(each, part.view_as(each)) for each, part in zip(parameters, parts, strict=True)]
        hidden_weights = range(0, len(parameters) - 2, 2) if descent.muon else ()
        self._by_muon = [pairs[at] for at in hidden_weights]  # each with its gradient
        self._by_adam = [pair for at, pair in enumerate(pairs) if at not in hidden_weights]
        self._momenta = [torch.zeros_like(each) for each, _ in self._by_muon]
        self._means = [torch.zeros_like(each) for each, _ in self._by_adam]
        self._squares = [torch.zeros_like(each) for each, _ in self._by_adam]
        self._steps = [each.new_zeros(()) for each, _ in self._by_adam]

    def state(self) -> dict[str, Tensor]:
        """What a checkpoint keeps, by name."""
        columns = {
            "muon.{}.momentum": self._momenta,
            "optimizer.{}.exp_avg": self._means,
            "optimizer.{}.exp_avg_sq": self._squares,
            "optimizer.{}.step": self._steps,
        }
        return {name.format(at): each for name in columns for at, each in enumerate(columns[name])}

    def step(self, gradient: Tensor, rate: float) -> None:
        """`gradient` is that of all the parameters, as one vector."""
        clipping = (self._descent.max_gradient_norm / (gradient.norm() + 1e-6)).clamp(max=1)
        torch.mul(gradient, clipping, out=self._gradient).add_(_TRICKLE)
        self._step_by_adam(rate)
        self._step_by_muon(rate)

    def _step_by_adam(self, rate: float) -> None:
        weights, gradients = map(list, zip(*self._by_adam, strict=True))
        (beta1, beta2), decay = self._descent.betas, self._descent.weight_decay
        rates: dict[str, Any] = {"lr": rate, "beta1": beta1, "beta2": beta2, "weight_decay": decay}
        rates |= _FUSED_ADAMW
        adam(weights, gradients, self._means, self._squares, [], self._steps, **rates)

    def _step_by_muon(self, rate: float) -> None:
        for (weight, gradient), momentum in zip(self._by_muon, self._momenta, strict=True):
            momentum.lerp_(gradient, 1 - _MUON_MOMENTUM)
            direction = orthogonalise(gradient.lerp(momentum, _MUON_MOMENTUM).to(self._dtype))
            weight.mul_(1 - rate * _MUON_WEIGHT_DECAY)
            weight.add_(direction, alpha=-rate * _MUON_STEP_SIZE * max(weight.shape) ** 0.5)
