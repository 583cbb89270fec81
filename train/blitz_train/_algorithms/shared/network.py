"""MLPs that several threads can use, and take gradients of, at once."""

import itertools
from collections.abc import Callable, Mapping, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from .optimizer import Descent, Optimizer
from .saving import as_array, check_same_network

_BFLOAT16_ROWS = 64  # PyTorch generates and keeps code for each shape, so rows are padded to this
_MASKED_LOGIT = -1e4  # a probability of exactly 0, without the NaNs that infinity brings

Layer = tuple[np.ndarray, np.ndarray]  # its weight and bias, as a Policy has them


def masked_log_softmax(logits: Tensor, legal: Tensor) -> Tensor:
    """Both are (actions, N)."""
    return logits.add(~legal, alpha=_MASKED_LOGIT).log_softmax(0)


def chances(log_probs: Tensor) -> Tensor:
    """The same as `exp`, which is ten times slower on the masked ones."""
    return log_probs.softmax(0)


def first_weights(sizes: Sequence[int], last_gain: float, seed: int) -> list[Tensor]:
    """Each layer's orthogonal weight, and bias. A small `last_gain` starts the outputs near 0."""
    rng, parameters = torch.Generator().manual_seed(seed), []
    gains = [1.0] * (len(sizes) - 2) + [last_gain]
    for (inputs, outputs), gain in zip(itertools.pairwise(sizes), gains, strict=True):
        weight = nn.init.orthogonal_(torch.empty(outputs, inputs), gain, rng)
        parameters += [weight, torch.zeros(outputs)]
    return parameters


def weights_from(layers: Sequence[Layer]) -> list[Tensor]:
    return [torch.tensor(part) for layer in layers for part in layer]


class Mlp:
    """Hidden layers in the working precision, `dtype`, and the last in float32.

    `parameters` are each layer's weight and bias. Outputs are (outputs, N), as products are slow
    along a short last axis, and are on the inputs' device.
    """

    def __init__(
        self,
        parameters: Sequence[Tensor],
        device: str,
        dtype: torch.dtype,
        activation: Callable[[Tensor], Tensor] = torch.relu_,
    ) -> None:
        self._parameters = [each.to(device) for each in parameters]
        self._device, self._dtype, self._activation = device, dtype, activation
        self._round()

    def _round(self) -> None:
        """Make the working copies, which are what autograd differentiates."""
        working = [each.to(self._dtype) for each in self._parameters[:-2]] + self._parameters[-2:]
        self._working = [each.detach().requires_grad_() for each in working]

    def __call__(self, inputs: Tensor) -> Tensor:
        *hidden, last_weight, last_bias = self._working
        rows, values = len(inputs), inputs.to(self._device, self._dtype)
        if self._dtype == torch.bfloat16 and rows % _BFLOAT16_ROWS:
            values = nn.functional.pad(values, (0, 0, 0, -rows % _BFLOAT16_ROWS))
        for weight, bias in zip(hidden[::2], hidden[1::2], strict=True):
            values = self._activation(nn.functional.linear(values, weight, bias))
        outputs = torch.addmm(last_bias[:, None], last_weight, values.float().T)
        return outputs[:, :rows].to(inputs.device).contiguous()


class Network(Mlp):
    """A ReLU network with its optimiser."""

    def __init__(
        self, parameters: Sequence[Tensor], device: str, dtype: torch.dtype, descent: Descent
    ) -> None:
        super().__init__(parameters, device, dtype)
        self._optimizer = Optimizer(self._parameters, descent, dtype)

    def gradient(self, loss: Tensor) -> Tensor:
        """For all the parameters, as one float32 vector."""
        return torch.cat([each.flatten() for each in torch.autograd.grad(loss, self._working)])

    def descend(self, gradient: Tensor, learning_rate: float) -> None:
        self._optimizer.step(gradient, learning_rate)
        self._round()

    def follow(self, other: "Network", share: float) -> None:
        for ours, theirs in zip(self._parameters, other._parameters, strict=True):
            ours.lerp_(theirs, share)
        self._round()

    def layers(self) -> list[Layer]:
        arrays = list(map(as_array, self._parameters))
        return list(zip(arrays[::2], arrays[1::2], strict=True))

    def _weights(self) -> dict[str, Tensor]:
        """By their names in an `nn.Sequential` of layers and ReLUs."""
        names = itertools.product(range(0, len(self._parameters), 2), ("weight", "bias"))
        pairs = zip(names, self._parameters, strict=True)
        return {f"network.{layer}.{part}": each for (layer, part), each in pairs}

    def save(self) -> dict[str, np.ndarray]:
        state = self._weights() | self._optimizer.state()
        return {name: as_array(each) for name, each in state.items()}

    def load(self, arrays: Mapping[str, np.ndarray]) -> None:
        """An optimiser that had yet to take a step may have saved nothing."""
        state = self._weights() | self._optimizer.state()
        for name in self._weights().keys() | arrays.keys():
            in_both = name in state and name in arrays
            check_same_network(in_both and arrays[name].shape == state[name].shape)
            state[name].copy_(torch.tensor(arrays[name]))
        self._round()
