"""An MLP with optimisers of its own, so that two can learn at the same time."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import nn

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


class Network:
    """With `muon`, Adam trains only the biases and the last layer."""

    def __init__(
        self, sizes: Sequence[int], last_gain: float, device: str, dtype: torch.dtype, muon: bool
    ) -> None:
        self.layers, self._device, self._dtype = mlp(sizes, last_gain).to(device), device, dtype
        matrices = [layer.weight for layer in linear_layers(self.layers)[:-1] if muon]
        rest = [each for each in self.layers.parameters() if all(each is not m for m in matrices)]
        self._adam = torch.optim.Adam(rest, betas=(0.9, 0.99), fused=True)
        self._muon = Muon(matrices, dtype) if matrices else None

    def __call__(self, values: torch.Tensor) -> torch.Tensor:
        """Hidden layers in the working precision, and the last in full.

        The result is (outputs, N): products and softmaxes are slow along a short last axis.
        """
        values = values.to(self._device).contiguous()
        *hidden, last = linear_layers(self.layers)
        for layer in hidden:
            weight, bias = layer.weight.to(self._dtype), layer.bias.to(self._dtype)
            values = nn.functional.linear(values, weight, bias).relu_()
        return torch.addmm(last.bias[:, None], last.weight, values.float().T)

    def descend(self, loss: torch.Tensor, learning_rate: float) -> None:
        self.layers.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self.layers.parameters(), _MAX_GRADIENT_NORM)
        for optimizer in filter(None, (self._adam, self._muon)):
            optimizer.param_groups[0]["lr"] = learning_rate
            optimizer.step()

    def save(self) -> dict[str, np.ndarray]:
        momenta = save_optimizer(self._muon) if self._muon else {}
        return save_learner(self.layers, self._adam) | prefixed("muon", momenta)

    def load(self, arrays: Mapping[str, np.ndarray]) -> None:
        load_learner(self.layers, self._adam, arrays)
        if self._muon:
            load_optimizer(self._muon, unprefixed("muon", arrays))
