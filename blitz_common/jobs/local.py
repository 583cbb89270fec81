"""Jobs in worker processes on this machine. loky starts them without running a user's script."""

import contextlib
import multiprocessing
import os
import signal
import sys
import threading
import time
from concurrent.futures import FIRST_COMPLETED, Future, wait
from pathlib import Path
from typing import Any

import loky
from loky.backend.context import LokyContext

from .job import Job, Outcome, Runner, pack, perform

_SECONDS_BETWEEN_CHECKS = 0.2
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

    def end_children(self) -> None:
        if sys.platform != "win32":
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)

    def end(self) -> None:
        self.pool.shutdown(kill_workers=True)


class LocalRunner(Runner):
    shares_disk = True

    def __init__(self, workers: int | None) -> None:
        super().__init__(workers or loky.cpu_count())
        self._idle: list[_Worker] = []
        self._busy: dict[Future[Outcome], _Worker] = {}

    def _start(self, job: Job) -> Future[Outcome]:
        while self._idle and not self._idle[-1].process.is_alive():
            self._idle.pop().end()  # its pool may take a moment longer to notice
        worker = self._idle.pop() if self._idle else _Worker()
        try:
            future = worker.pool.submit(_perform_here, pack(job)[0])
        except loky.BrokenProcessPool:  # it was killed while it had no job
            worker.end()
            return self._start(job)
        self._busy[future] = worker
        return future

    def _next_to_end(self) -> tuple[Future[Outcome], Outcome]:
        while not (ended := wait(self._busy, _SECONDS_BETWEEN_CHECKS, FIRST_COMPLETED).done):
            for worker in self._busy.values():
                if worker.process.exitcode is not None:
                    worker.end_children()  # which hide its death by holding its pipes open
        worker = self._busy.pop(future := ended.pop())
        if isinstance(future.exception(), loky.BrokenProcessPool):
            worker.end()
            code = worker.process.exitcode
            cause = f"signal {-code}" if code < 0 else f"exit code {code}"
            return future, Outcome(error=f"Its process died ({cause})", unexpected=True)
        self._idle.append(worker)
        return future, future.result()

    def close(self) -> None:
        for worker in (*self._idle, *self._busy.values()):
            worker.end()


def _set_up(parent: int) -> None:
    os.dup2(2, 1)  # what a job prints stays out of the parent's results
    multiprocessing.set_start_method(None, force=True)  # a job's own pools start as usual
    if sys.platform != "win32":
        os.setsid()  # Ctrl-C reaches the parent alone, which ends its workers
        threading.Thread(target=_end_with, args=(parent,), daemon=True).start()


def _end_with(parent: int) -> None:
    """A parent that is killed cannot end its workers, which would go on writing to its folder."""
    while os.getppid() == parent:
        time.sleep(_SECONDS_BETWEEN_CHECKS)
    os.killpg(0, signal.SIGKILL)


def _perform_here(packed: bytes) -> Outcome:
    with contextlib.chdir(Path.cwd()):
        return perform(packed, BaseException)  # sys.exit() is a failure too
