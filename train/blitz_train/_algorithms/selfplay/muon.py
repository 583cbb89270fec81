"""Muon (Jordan and others, 2024): momentum, with each matrix's step made nearly orthogonal.

PyTorch's own always works in bfloat16, which is very slow on processors that lack it.
"""

from collections.abc import Iterable

import torch

_MOMENTUM = 0.9
_WEIGHT_DECAY = 0.1
_STEP_SIZE = 0.8  # the root mean square of a step, in learning rates
_NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)
_ITERATIONS = 5


def orthogonalise(matrix: torch.Tensor) -> torch.Tensor:
    """The matrix with its singular values moved close to 1."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalise(matrix.T).T
    linear, cubic, quintic = _NEWTON_SCHULZ
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(_ITERATIONS):
        gram = matrix @ matrix.T
        higher = torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic)
        matrix = torch.addmm(matrix, higher, matrix, beta=linear)
    return matrix


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: Iterable[torch.Tensor], dtype: torch.dtype) -> None:
        super().__init__(matrices, {"lr": 0.0})
        self._dtype = dtype

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for weight in group["params"]:
            momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
            momentum.lerp_(weight.grad, 1 - _MOMENTUM)
            direction = orthogonalise(weight.grad.lerp(momentum, _MOMENTUM).to(self._dtype))
            weight.mul_(1 - group["lr"] * _WEIGHT_DECAY)
            weight.add_(direction, alpha=-group["lr"] * _STEP_SIZE * max(weight.shape) ** 0.5)
