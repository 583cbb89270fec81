"""Where a run's work is done, in what precision, and in what pieces.

The pieces depend on the settings alone, and are put together in order. So the number of cores
changes how long a run takes, and nothing else.
"""

import itertools
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

import llvmlite.binding
import loky
import torch
from torch import Tensor

from blitz_common.errors import MissingExtraError
from blitz_env.internal import Cpu, Device, find_device

Task = TypeVar("Task")
Result = TypeVar("Result")

_CPU_SHARD = 2048  # decisions whose activations fit in a core's cache
_GPU_SHARD = 2**18  # enough to keep a GPU busy, and a gigabyte or two of its memory
_SMALLEST_TABLE = 256
_NETWORKS = 2  # the actor and the critic


def working_type(precision: str, device: str) -> torch.dtype:
    """bfloat16 is several times faster where the processor has it, and far slower elsewhere."""
    if precision != "auto":
        return getattr(torch, precision)
    if device.startswith("cuda"):
        with torch.cuda.device(device):
            native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device == Cpu.name and llvmlite.binding.get_host_cpu_features().get("avx512bf16")
    return torch.bfloat16 if native else torch.float32


def _games_device(name: str) -> Device:
    try:
        return find_device(name) if name.startswith("cuda") else Cpu()
    except MissingExtraError as missing:
        warnings.warn(f"The games stay on the CPU, which is far slower. {missing}", stacklevel=1)
        return Cpu()


class Hardware:
    """`networks` names PyTorch's device, and `games` is where kernels run."""

    def __init__(self, device: str, precision: str, torch_threads: int) -> None:
        self.networks, self.games = device, _games_device(device)
        self.dtype, self._on_cpu = working_type(precision, device), device == Cpu.name
        # PyTorch's own count follows OMP_NUM_THREADS, which is 1 in a benchmark's jobs.
        cores = min(torch.get_num_threads(), loky.cpu_count()) if self._on_cpu else 1
        self._workers = max(cores // torch_threads, 1)
        pool = partial(
            ThreadPoolExecutor, initializer=torch.set_num_threads, initargs=(torch_threads,)
        )
        self._pool, self._leaders = pool(self._workers), pool(_NETWORKS)

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)  # first, so that a leader's waiting ends
        self._leaders.shutdown()

    def map(self, work: Callable[[Task], Result], tasks: Sequence[Task]) -> list[Result]:
        return self._spread(self._pool, work, tasks)

    def side_by_side(self, work: Callable[[Task], Result], tasks: Sequence[Task]) -> list[Result]:
        """For work that calls `map` itself, and so must not wait in one of its threads."""
        return self._spread(self._leaders, work, tasks)

    def _spread(
        self, pool: ThreadPoolExecutor, work: Callable[[Task], Result], tasks: Sequence[Task]
    ) -> list[Result]:
        # Waking another thread takes time, which a lone task does not win back.
        return list((pool.map if min(self._workers, len(tasks)) > 1 else map)(work, tasks))

    def shards(self, decisions: Tensor) -> tuple[Tensor, ...]:
        pieces = round(len(decisions) / (_CPU_SHARD if self._on_cpu else _GPU_SHARD))
        return decisions.tensor_split(max(pieces, 1))

    def table_sizes(self, games: int) -> list[int]:
        """More tables use more cores, and larger ones spend less time in Python. Both grow."""
        tables = max(round((games / _SMALLEST_TABLE) ** 0.5), 1) if self._on_cpu else 1
        edges = (games * table // tables for table in range(tables + 1))
        return [stop - start for start, stop in itertools.pairwise(edges)]
