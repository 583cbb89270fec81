"""Jobs in worker processes on this machine.

`multiprocessing` would run a user's script again or fork their threads, and its pools lose every
job when one process dies. These workers are fresh interpreters on the far end of two pipes.
"""

import contextlib
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed

from .job import Job, Outcome, pack

_THREAD_LIMITS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
)
# The pipe for answers is set aside before any import can print into it.
_START = f"""
import os, sys
answers = os.dup(1)
os.dup2(2, 1)
sys.path[:] = sys.argv[1:]
del sys.argv[1:]
from {__package__}.worker import serve
serve(answers)
"""


class _Worker:
    def __init__(self) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-c", _START, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | dict.fromkeys(_THREAD_LIMITS, "1"),
            start_new_session=True,  # Ctrl-C reaches the parent alone, which ends the workers
        )

    def ask(self, packed: bytes) -> Outcome:
        assert self.process.stdin and self.process.stdout
        try:
            pickle.dump(packed, self.process.stdin)
            self.process.stdin.flush()
            return pickle.load(self.process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            self.kill()
            code = self.process.wait()
            cause = f"signal {-code}" if code < 0 else f"exit code {code}"
            return Outcome(error=f"Its process died ({cause})")

    def kill(self) -> None:
        """End the process, and any that its jobs started."""
        if self.process.returncode is not None:
            return
        with contextlib.suppress(OSError):
            if sys.platform == "win32":
                self.process.kill()
            else:
                os.killpg(self.process.pid, signal.SIGKILL)

    def close(self) -> None:
        self.kill()
        with contextlib.suppress(OSError), self.process:  # closes the pipes, and waits
            pass


class LocalRunner:
    shares_disk = True

    def __init__(self, workers: int) -> None:
        self._threads = ThreadPoolExecutor(workers)
        self._workers: set[_Worker] = set()
        self._idle: queue.SimpleQueue[_Worker] = queue.SimpleQueue()
        self._lock, self._closed = threading.Lock(), False

    def run(self, jobs: Sequence[Job]) -> Iterator[tuple[int, Outcome]]:
        futures = {self._threads.submit(self._do, job): index for index, job in enumerate(jobs)}
        for future in as_completed(futures):
            yield futures.pop(future), future.result()

    def _do(self, job: Job) -> Outcome:
        packed, _ = pack(job)
        with self._lock:
            if self._closed:
                return Outcome(error="It was cancelled")
            worker = _Worker() if self._idle.empty() else self._idle.get()
            self._workers.add(worker)
        outcome = worker.ask(packed)
        if worker.process.returncode is None:
            self._idle.put(worker)
        else:
            with self._lock:
                self._workers.remove(worker)
            worker.close()
        return outcome

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for worker in self._workers:
                worker.kill()
        self._threads.shutdown(cancel_futures=True)
        for worker in self._workers:
            worker.close()
