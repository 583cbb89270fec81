"""Checkpoints without pickle: named arrays, and PyTorch's modules and optimisers as such."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import nn

from blitz_common import InputError


def as_array(tensor: torch.Tensor) -> np.ndarray:
    return tensor.numpy(force=True).copy()


def check_same_network(same: bool) -> None:
    if not same:
        raise InputError("The checkpoint is of another network than the run's settings describe")


def unprefixed(prefix: str, arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The arrays whose names start with `prefix.`, without it."""
    start = f"{prefix}."
    return {name[len(start) :]: array for name, array in arrays.items() if name.startswith(start)}


def prefixed(prefix: str, arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def save_learner(network: nn.Module, optimizer: torch.optim.Optimizer) -> dict[str, np.ndarray]:
    tensors = {f"network.{name}": each for name, each in network.state_dict().items()}
    for index, state in optimizer.state_dict()["state"].items():
        tensors |= {f"optimizer.{index}.{name}": each for name, each in state.items()}
    return {name: as_array(each) for name, each in tensors.items()}


def load_learner(
    network: nn.Module, optimizer: torch.optim.Optimizer, arrays: Mapping[str, np.ndarray]
) -> None:
    saved = {name: torch.tensor(array) for name, array in unprefixed("network", arrays).items()}
    shapes = {name: each.shape for name, each in network.state_dict().items()}
    check_same_network(shapes == {name: each.shape for name, each in saved.items()})
    network.load_state_dict(saved)
    state: dict[int, dict[str, torch.Tensor]] = {}
    for name, array in unprefixed("optimizer", arrays).items():
        index, _, key = name.partition(".")
        state.setdefault(int(index), {})[key] = torch.tensor(array)
    optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
