"""MLPs that several threads can use at once, and that learn from the gradients of many shards."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from ..networks import (
    linear_layers,
    load_learner,
    load_optimizer,
    mlp,
    prefixed,
    save_learner,
    save_optimizer,
    unprefixed,
)
from .muon import Muon

_MAX_GRADIENT_NORM = 1.0
_ROWS_STEP = 64  # PyTorch generates and keeps code for each shape, so rows are padded to this


class Mlp:
    """Hidden layers in the working precision, and the last in full.

    `parameters` are each layer's weight and bias. Outputs are (outputs, N), as products are slow
    along a short last axis, and are on the inputs' device.
    """

    def __init__(
        self,
        parameters: Sequence[Tensor],
        dtype: torch.dtype,
        activation: Callable[[Tensor], Tensor] = torch.relu_,
    ) -> None:
        self._parameters, self._dtype, self._activation = list(parameters), dtype, activation
        self._round()

    def _round(self) -> None:
        working = [each.to(self._dtype) for each in self._parameters]
        self._working = list(zip(working[::2], working[1::2], strict=True))

    def __call__(self, inputs: Tensor) -> Tensor:
        return self.trace(inputs)[0]

    def trace(self, inputs: Tensor) -> tuple[Tensor, list[Tensor]]:
        """The outputs, and what went into each layer."""
        *_, last_weight, last_bias = self._parameters
        padding = 0, 0, 0, -len(inputs) % _ROWS_STEP
        seen = [nn.functional.pad(inputs.to(last_weight.device, self._dtype), padding).contiguous()]
        for weight, bias in self._working[:-1]:
            seen.append(self._activation(nn.functional.linear(seen[-1], weight, bias)))
        outputs = torch.addmm(last_bias[:, None], last_weight, seen[-1].float().T)
        return outputs[:, : len(inputs)].to(inputs.device).contiguous(), seen


class Network(Mlp):
    """A ReLU network with its optimisers. With `muon`, Adam has only biases and the last layer."""

    def __init__(
        self, sizes: Sequence[int], last_gain: float, device: str, dtype: torch.dtype, muon: bool
    ) -> None:
        self.layers = mlp(sizes, last_gain).to(device).requires_grad_(False)
        super().__init__(list(self.layers.parameters()), dtype)
        matrices = [layer.weight for layer in linear_layers(self.layers)[:-1] if muon]
        rest = [each for each in self._parameters if all(each is not m for m in matrices)]
        self._adam = torch.optim.Adam(rest, betas=(0.9, 0.99), fused=True)
        self._muon = Muon(matrices, dtype) if matrices else None

    def gradients(self, seen: list[Tensor], slopes: Tensor) -> list[Tensor]:
        """Of the parameters, for a `trace` and the loss's slopes by output.

        Autograd would carry the last layer's full precision backwards too, at twice the cost.
        """
        slopes = nn.functional.pad(slopes, (0, len(seen[0]) - slopes.shape[1]))
        back, gradients = slopes.to(seen[0].device, self._dtype).T, list[Tensor]()
        for depth in reversed(range(len(seen))):
            gradients[:0] = back.T @ seen[depth], back.sum(0)
            if depth:  # through the weights, and the ReLU before them
                back = back @ self._working[depth][0]
                back = torch.ops.aten.threshold_backward(back, seen[depth], 0)
        return gradients

    def descend(self, shards: Sequence[list[Tensor]], rows: float, learning_rate: float) -> None:
        """One step down the mean of `rows` losses, whose gradients are added up in order."""
        for parameter, first, *others in zip(self._parameters, *shards, strict=True):
            parameter.grad = first.float()
            for other in others:
                parameter.grad += other
            parameter.grad /= rows
        nn.utils.clip_grad_norm_(self._parameters, _MAX_GRADIENT_NORM)
        for optimizer in filter(None, (self._adam, self._muon)):
            optimizer.param_groups[0]["lr"] = learning_rate
            optimizer.step()
        self._round()

    def set_weights(self, layers: Sequence[tuple[np.ndarray, np.ndarray]]) -> None:
        arrays = (part for layer in layers for part in layer)
        for parameter, array in zip(self._parameters, arrays, strict=True):
            parameter.copy_(torch.tensor(array))
        self._round()

    def save(self) -> dict[str, np.ndarray]:
        momenta = save_optimizer(self._muon) if self._muon else {}
        return save_learner(self.layers, self._adam) | prefixed("muon", momenta)

    def widened(self, arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        """What a network with fewer outputs saved, with zeros for the outputs that it lacks."""
        outputs, by_adam = len(self._parameters[-1]), len(self._adam.param_groups[0]["params"])
        moments = (f"optimizer.{index}.exp_avg" for index in (by_adam - 2, by_adam - 1))
        last = f"network.{len(self.layers) - 1}.", *moments  # the last layer's weight and bias
        wider = {
            name: np.pad(array, [(0, max(outputs - len(array), 0)), (0, 0)][: array.ndim])
            for name, array in arrays.items()
            if name.startswith(last)
        }
        return {**arrays, **wider}

    def load(self, arrays: Mapping[str, np.ndarray]) -> None:
        load_learner(self.layers, self._adam, arrays)
        if self._muon:
            load_optimizer(self._muon, unprefixed("muon", arrays))
        self._round()
