"""Jobs in worker processes on this machine. loky starts them without running a user's script."""

import contextlib
import os
import signal
import sys
import threading
from concurrent.futures import Future, as_completed
from pathlib import Path
from typing import Any

import loky
import psutil
from loky.backend.context import LokyContext

from .job import Job, Outcome, Runner, pack, perform

_LIBRARIES = ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "VECLIB_MAXIMUM", "NUMBA_NUM")
_ONE_THREAD = {f"{library}_THREADS": "1" for library in _LIBRARIES}


class _Worker(LokyContext):
    """A pool of one process, since a pool loses all its jobs when any of its processes dies."""

    def __init__(self) -> None:
        self.pool = loky.ProcessPoolExecutor(
            1, context=self, initializer=_set_up, initargs=(os.getpid(),), env=_ONE_THREAD
        )

    def Process(self, **options: Any) -> Any:  # noqa: N802
        self.process = super().Process(**options)  # kept for its exit code
        return self.process


class LocalRunner(Runner):
    shares_disk = True

    def __init__(self, workers: int | None) -> None:
        super().__init__(workers or loky.cpu_count())
        self._idle: list[_Worker] = []
        self._busy: dict[Future[Outcome], _Worker] = {}

    def _start(self, job: Job) -> Future[Outcome]:
        worker = self._idle.pop() if self._idle else _Worker()
        future = worker.pool.submit(_perform_here, pack(job)[0])
        self._busy[future] = worker
        return future

    def _next_to_end(self) -> tuple[Future[Outcome], Outcome]:
        future = next(as_completed(self._busy))
        worker = self._busy.pop(future)
        if isinstance(future.exception(), loky.BrokenProcessPool):
            worker.pool.shutdown()
            code = worker.process.exitcode
            cause = f"signal {-code}" if code < 0 else f"exit code {code}"
            return future, Outcome(error=f"Its process died ({cause})")
        self._idle.append(worker)
        return future, future.result()

    def close(self) -> None:
        for worker in (*self._idle, *self._busy.values()):
            worker.pool.shutdown(kill_workers=True)


def _set_up(parent: int) -> None:
    os.dup2(2, 1)  # what a job prints stays out of the parent's results
    if sys.platform != "win32":
        os.setsid()  # Ctrl-C reaches the parent alone, which ends its workers
        threading.Thread(target=_end_with, args=(parent,), daemon=True).start()


def _end_with(parent: int) -> None:
    """A parent that is killed cannot end its workers, which would go on writing to its folder."""
    with contextlib.suppress(psutil.NoSuchProcess):
        psutil.Process(parent).wait()
    os.killpg(0, signal.SIGKILL)


def _perform_here(packed: bytes) -> Outcome:
    with contextlib.chdir(Path.cwd()):
        return perform(packed, BaseException)  # sys.exit() is a failure too
