"""What the PyTorch learners share: networks, their export, and checkpoints without pickle."""

import contextlib
import itertools
import random
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import torch
from torch import nn

from blitz_common import InputError


def mlp(sizes: Sequence[int], last_gain: float) -> nn.Sequential:
    """ReLU layers with orthogonal weights. A small `last_gain` starts the outputs near zero."""
    layers: list[nn.Module] = []
    for index, (inputs, outputs) in enumerate(itertools.pairwise(sizes), start=2):
        layer = nn.Linear(inputs, outputs)
        nn.init.orthogonal_(layer.weight, last_gain if index == len(sizes) else 1.0)
        nn.init.zeros_(layer.bias)
        layers += [layer, nn.ReLU(inplace=True)]
    return nn.Sequential(*layers[:-1])


def linear_layers(network: nn.Sequential) -> list[nn.Linear]:
    return [layer for layer in network if isinstance(layer, nn.Linear)]


def weights_of(network: nn.Sequential) -> list[tuple[np.ndarray, np.ndarray]]:
    return [(_array(layer.weight), _array(layer.bias)) for layer in linear_layers(network)]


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


@contextlib.contextmanager
def borrowing_torch(threads: int) -> Iterator[None]:
    """Learn on so many threads, and leave the caller's threads and generators as they were."""
    cudnn, gpus = torch.backends.cudnn, range(torch.accelerator.device_count())
    gpu = torch.accelerator.current_accelerator() if gpus else None
    flags, threads_before = (cudnn.deterministic, cudnn.benchmark), torch.get_num_threads()
    python_state, numpy_state = random.getstate(), np.random.get_state()
    try:
        with torch.random.fork_rng(gpus, device_type=gpu.type if gpu else "cuda"):
            torch.set_num_threads(threads)
            yield
    finally:
        torch.set_num_threads(threads_before)
        cudnn.deterministic, cudnn.benchmark = flags
        random.setstate(python_state)
        np.random.set_state(numpy_state)
