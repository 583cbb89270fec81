"""Where games are kept and row kernels run: NumPy on the CPU's threads, or PyTorch on a GPU."""

import re
from typing import Any, TypeAlias

import numpy as np

from blitz_common import InputError, require, whole
from blitz_common.threads import MAX_THREADS, share_rows

from .._engine.jit import RowKernel
from .._spec.observations import whole_actions
from .launch import Records, launch


class Cpu:
    name = "cpu"

    def __init__(self, threads: int = 1) -> None:
        self._threads = whole("threads", threads, 1, MAX_THREADS)

    def empty(self, shape: Any, dtype: Any) -> Any:
        return np.empty(shape, dtype)

    def put(self, array: Any) -> Any:
        """An array as this device holds it."""
        return np.asarray(array)

    def copy(self, array: Any) -> Any:
        return self.put(array).copy()

    def fetch(self, array: Any) -> np.ndarray:
        """An array as NumPy holds it."""
        return np.asarray(array)

    def whole_actions(self, actions: Any, count: int) -> Any:
        return whole_actions(actions, count)

    def run(self, kernel: RowKernel, rows: int, *arguments: Any) -> None:
        """PyTorch's tensors serve as arrays too."""
        arrays = tuple([each.numpy() if hasattr(each, "numpy") else each for each in arguments])
        share_rows(lambda start, stop: kernel.loop(start, stop, arrays), rows, self._threads)


class Gpu:
    """Kernels run on PyTorch's current stream, so they are in order with its own work."""

    def __init__(self, name: str) -> None:
        self.name = name

    @property
    def _torch(self) -> Any:
        return require("torch", "cuda")

    def empty(self, shape: Any, dtype: Any) -> Any:
        kind = getattr(self._torch, np.dtype(dtype).name)
        return self._torch.empty(shape, dtype=kind, device=self.name)

    def put(self, array: Any) -> Any:
        if isinstance(array, np.ndarray) and array.dtype.names:
            return Records(self.put(array.view(np.uint8)), array.dtype)
        return self.copy(array)

    def copy(self, array: Any) -> Any:
        return self._torch.asarray(array, device=self.name, copy=True).contiguous()

    def fetch(self, array: Any) -> np.ndarray:
        if isinstance(array, Records):
            return self.fetch(array.raw).view(array.dtype)
        return np.array(array.numpy(force=True) if self._torch.is_tensor(array) else array)

    def whole_actions(self, actions: Any, count: int) -> Any:
        """A tensor of the right kind stays where it is. Anything else is checked as on the CPU."""
        torch = self._torch
        if not torch.is_tensor(actions):
            return self.put(whole_actions(actions, count))
        if actions.shape == (count,) and actions.dtype in (torch.int64, torch.int32):
            return actions.to(self.name, torch.int64)
        return self.put(whole_actions(self.fetch(actions), count))

    def run(self, kernel: RowKernel, rows: int, *arguments: Any) -> None:
        if rows:
            stream = self._torch.cuda.current_stream(self.name)
            launch(kernel, stream.device_index, stream.cuda_stream, rows, arguments)


Device: TypeAlias = Cpu | Gpu


def parse_device(name: Any, *others: str) -> str:
    """`name` is "cpu", "cuda", "cuda:N", one of `others`, or such a `torch.device`."""
    tidy = str(name).strip().lower()
    if tidy not in others and not re.fullmatch(r"cpu|cuda(:(0|[1-9][0-9]{0,2}))?", tidy):
        choices = ", ".join(map(repr, ("cpu", *others, "cuda")))
        raise InputError(f"device must be {choices} or 'cuda:N', not {name!r}")
    return tidy


def present_device(name: str) -> str:
    """A parsed name, once PyTorch has found that device here. "auto" prefers a GPU."""
    if name == Cpu.name:
        return name
    torch = require("torch", "train")
    backends = {"cuda": torch.cuda, "mps": torch.backends.mps}
    if name == "auto":
        return next((kind for kind, each in backends.items() if each.is_available()), Cpu.name)
    kind, _, index = name.partition(":")
    if not backends[kind].is_available():
        needs = "an NVIDIA GPU and its driver" if kind == "cuda" else "a Mac's GPU"
        raise InputError(
            f"device={name!r} needs {needs}, and a PyTorch that is built for it. "
            f"PyTorch {torch.__version__} finds none here."
        )
    if index and int(index) >= (count := torch.cuda.device_count()):
        raise InputError(f"There is no {name} here. The GPUs are cuda:0 to cuda:{count - 1}.")
    return name


def find_device(name: Any, threads: int = 1) -> Device:
    """Where games can run. All that a GPU needs is imported now, so that an error comes first."""
    cpu, name = Cpu(threads), parse_device(name)
    if name == cpu.name:
        return cpu
    for module in ("torch", "numba_cuda", "cuda.core", "numba.cuda"):
        require(module, "cuda")
    _, _, index = present_device(name).partition(":")
    return Gpu(f"cuda:{index or require('torch', 'cuda').cuda.current_device()}")
