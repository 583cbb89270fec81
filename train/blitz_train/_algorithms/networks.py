"""Checkpoints without pickle: named arrays, and PyTorch's modules and optimisers as such."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import nn

from blitz_common import InputError


def _array(tensor: torch.Tensor) -> np.ndarray:
    return tensor.detach().cpu().numpy().copy()


def unprefixed(prefix: str, arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The arrays whose names start with `prefix.`, without it."""
    start = f"{prefix}."
    return {name[len(start) :]: array for name, array in arrays.items() if name.startswith(start)}


def prefixed(prefix: str, arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def save_learner(network: nn.Module, optimizer: torch.optim.Optimizer) -> dict[str, np.ndarray]:
    weights = {name: _array(value) for name, value in network.state_dict().items()}
    return prefixed("network", weights) | prefixed("optimizer", save_optimizer(optimizer))


def load_learner(
    network: nn.Module, optimizer: torch.optim.Optimizer, arrays: Mapping[str, np.ndarray]
) -> None:
    saved = {name: torch.tensor(array) for name, array in unprefixed("network", arrays).items()}
    shapes = (
        {name: each.shape for name, each in side.items()} for side in (saved, network.state_dict())
    )
    if next(shapes) != next(shapes):
        raise InputError("The checkpoint is of another network than the run's settings describe")
    network.load_state_dict(saved)
    load_optimizer(optimizer, unprefixed("optimizer", arrays))


def save_optimizer(optimizer: torch.optim.Optimizer) -> dict[str, np.ndarray]:
    return {
        f"{index}.{name}": _array(value)
        for index, state in optimizer.state_dict()["state"].items()
        for name, value in state.items()
    }


def load_optimizer(optimizer: torch.optim.Optimizer, arrays: Mapping[str, np.ndarray]) -> None:
    state: dict[int, dict[str, torch.Tensor]] = {}
    for name, array in arrays.items():
        index, _, key = name.partition(".")
        state.setdefault(int(index), {})[key] = torch.tensor(array)
    optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
