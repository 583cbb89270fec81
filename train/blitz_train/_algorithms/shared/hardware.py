"""Where a run's work is done, in what precision, and in what pieces.

The pieces depend on the settings alone, and are put together in order. So the number of cores
changes how long a run takes, and nothing else.
"""

import itertools
import threading
from collections.abc import Callable, Sequence
from typing import Literal, TypeVar

import llvmlite.binding
import torch
from torch import Tensor

from blitz_common.threads import share_tasks, usable_cores
from blitz_env.internal import Cpu, find_device

Task = TypeVar("Task")
Result = TypeVar("Result")
Precision = Literal["auto", "float32", "bfloat16"]

_CPU_SHARD = 2048  # decisions whose activations fit in a core's cache
_GPU_SHARD = 2**18  # enough to keep a GPU busy, and a gigabyte or two of its memory
_SMALLEST_TABLE = 256


def working_type(precision: Precision, device: str) -> torch.dtype:
    """bfloat16 is several times faster where the processor has it, and far slower elsewhere."""
    if precision != "auto":
        return getattr(torch, precision)
    if device.startswith("cuda"):
        with torch.cuda.device(device):
            native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device == Cpu.name and llvmlite.binding.get_host_cpu_features().get("avx512bf16")
    return torch.bfloat16 if native else torch.float32


class Hardware:
    """`networks` names PyTorch's device, and `games` is where kernels run."""

    def __init__(self, device: str, precision: Precision, torch_threads: int) -> None:
        self.networks = device
        self.games = find_device(device if device.startswith("cuda") else Cpu.name)
        self.dtype, self._on_cpu = working_type(precision, device), device == Cpu.name
        cores = min(torch.get_num_threads(), usable_cores()) if self._on_cpu else 1
        self._torch_threads, self._workers = torch_threads, max(cores // torch_threads, 1)
        self._free_cores = threading.Semaphore(self._workers)

    def side_by_side(self, work: Callable[[Task], Result], tasks: Sequence[Task]) -> list[Result]:
        """For work that calls `map` itself, and so must not hold a core while it waits."""

        def on_this_thread(task: Task) -> Result:
            if torch.get_num_threads() != self._torch_threads:  # each thread has its own count
                torch.set_num_threads(self._torch_threads)
            return work(task)

        return share_tasks(on_this_thread, tasks, self._workers)

    def map(self, work: Callable[[Task], Result], tasks: Sequence[Task]) -> list[Result]:
        def on_a_free_core(task: Task) -> Result:
            with self._free_cores:
                return work(task)

        return self.side_by_side(on_a_free_core, tasks)

    def shards(self, decisions: Tensor) -> tuple[Tensor, ...]:
        pieces = round(len(decisions) / (_CPU_SHARD if self._on_cpu else _GPU_SHARD))
        return decisions.tensor_split(max(pieces, 1))

    def table_sizes(self, games: int) -> list[int]:
        """More tables use more cores, and larger ones spend less time in Python. Both grow."""
        tables = max(round((games / _SMALLEST_TABLE) ** 0.5), 1) if self._on_cpu else 1
        edges = (games * table // tables for table in range(tables + 1))
        return [stop - start for start, stop in itertools.pairwise(edges)]
