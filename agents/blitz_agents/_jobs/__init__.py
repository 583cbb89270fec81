"""Independent jobs, run by processes on this machine or by a Ray cluster."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from typing import Protocol

from blitz_env._checks import whole

from .job import Job, Outcome
from .local import LocalRunner

MAX_WORKERS = 4096


class Runner(Protocol):
    shares_disk: bool

    def run(self, jobs: Sequence[Job]) -> Iterator[tuple[int, Outcome]]:
        """Each job's index and outcome, as it ends."""

    def close(self) -> None:
        """Stop whatever still runs."""


def open_runner(ray: str | None, workers: int | None) -> contextlib.closing[Runner]:
    """`workers` limits the jobs that run at once. By default every core has one."""
    limit = None if workers is None else whole("workers", workers, 1, MAX_WORKERS)
    if ray is None:
        return contextlib.closing(LocalRunner(limit or local_cores()))
    from .cluster import RayRunner

    return contextlib.closing(RayRunner(ray, limit or MAX_WORKERS))


def local_cores() -> int:
    """The cores that this process may use, within a container's quota."""
    allowed = getattr(os, "sched_getaffinity", None)
    cores = len(allowed(0)) if allowed else os.cpu_count() or 1
    with contextlib.suppress(OSError, ValueError), open("/sys/fs/cgroup/cpu.max") as file:  # noqa: PTH123
        quota, period = map(int, file.read().split())
        cores = min(cores, -(-quota // period))
    return cores
