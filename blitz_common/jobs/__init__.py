"""Independent jobs, run by processes on this machine or by a Ray cluster."""

import contextlib

from ..checks import whole
from .job import Job, Runner, inside_job, pack  # noqa: F401

MAX_WORKERS = 4096


def open_runner(ray: str | None, workers: int | None) -> contextlib.closing[Runner]:
    """`workers` limits the jobs that run at once. By default every core has one."""
    from .cluster import RayRunner
    from .local import LocalRunner

    limit = None if workers is None else whole("workers", workers, 1, MAX_WORKERS)
    runner = LocalRunner(limit) if ray is None else RayRunner(ray, limit or MAX_WORKERS)
    return contextlib.closing(runner)
