"""Jobs in worker processes on this machine. loky starts them without running a user's script."""

import contextlib
import multiprocessing
import os
import re
import signal
import sys
import time
from collections.abc import Iterator
from concurrent.futures import Future
from pathlib import Path

import cloudpickle
import loky
import psutil

from .runner import ENVIRONMENT, Job, Outcome, Runner, perform

_SECONDS_BETWEEN_CHECKS = 0.2


@contextlib.contextmanager
def on_this_machine(workers: int | None) -> Iterator[Runner]:
    # Each pool has one process, since a pool loses all its jobs when any of its processes dies.
    last_jobs: dict[loky.ProcessPoolExecutor, Future[Outcome]] = {}

    def submit(job: Job) -> Future[Outcome]:
        pool = next((pool for pool, last in last_jobs.items() if last.done()), None) or _new_pool()
        try:
            last_jobs[pool] = pool.submit(_perform_here, cloudpickle.dumps(job.call))
        except loky.BrokenProcessPool:
            del last_jobs[pool]
            return submit(job)
        return last_jobs[pool]

    # A daemon, such as a Pool's worker, may start no process lest it be orphaned. Ours cannot be.
    this = multiprocessing.current_process()
    daemon, this.daemon = this.daemon, False
    try:
        yield Runner(workers or loky.cpu_count(), submit, _explain)
    finally:
        this.daemon = daemon
        for pool in last_jobs:
            pool.shutdown(kill_workers=True)


def _new_pool() -> loky.ProcessPoolExecutor:
    return loky.ProcessPoolExecutor(
        1, initializer=_set_up, initargs=(os.getpid(),), env=ENVIRONMENT
    )


def _explain(error: BaseException) -> str:
    """loky writes an exit code like {EXIT(3)} or {SIGKILL(-9)}."""
    if found := re.search(r"\{\w+\((-?)(\d+)\)", str(error)):
        return f"Its process died ({'signal' if found[1] else 'exit code'} {found[2]})"
    return f"Its process died. {error}"


def _set_up(parent: int) -> None:
    os.dup2(2, 1)  # what a job prints stays out of the parent's results
    multiprocessing.set_start_method(None, force=True)  # a job's own pools start as usual
    if sys.platform != "win32":
        os.setsid()  # Ctrl-C reaches the parent alone, which ends its workers
        worker = psutil.Process()
        if not os.fork():
            _guard(worker, parent)


def _guard(worker: psutil.Process, parent: int) -> None:
    """End a worker's whole group of processes once it, or its parent, is gone.

    An orphaned worker would go on writing to its folder, and a dead worker's children would hide
    its death by holding its pipes open.
    """
    try:
        while os.getppid() == worker.pid and worker.ppid() == parent:
            time.sleep(_SECONDS_BETWEEN_CHECKS)
    finally:
        os.killpg(0, signal.SIGKILL)


def _perform_here(packed: bytes) -> Outcome:
    with contextlib.chdir(Path.cwd()):
        return perform(packed, BaseException)  # sys.exit() is a failure too
