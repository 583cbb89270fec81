"""Independent jobs, as futures of processes on this machine or of a Ray cluster."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from pathlib import Path

from ..checks import whole
from .runner import Job, Outcome, Runner, inside_job  # noqa: F401

MAX_WORKERS = 4096


def open_runner(
    ray: str | None, workers: int | None, files: Mapping[str, Path] | None = None
) -> AbstractContextManager[Runner]:
    """`workers` limits the jobs that run at once. By default every core has one.

    On a cluster, jobs find `files` under these names in their working folder, and can import them.
    """
    from .cluster import on_cluster
    from .local import on_this_machine

    limit = None if workers is None else whole("workers", workers, 1, MAX_WORKERS)
    if ray is None:
        return on_this_machine(limit)
    return on_cluster(ray.strip(), limit or MAX_WORKERS, files or {})
