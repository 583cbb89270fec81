"""The process at the far end of a local runner's pipes."""

import contextlib
import os
import pickle
import queue
import signal
import sys
import threading
from typing import BinaryIO

from .job import perform


def serve(answers_descriptor: int) -> None:
    requests_descriptor, nothing = os.dup(0), os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)  # a job that reads its input must not eat the next job

    def let_go_of_pipes() -> None:
        for descriptor in (requests_descriptor, answers_descriptor):
            os.dup2(nothing, descriptor)

    if sys.platform != "win32":
        # A job's own children would hide this process's death by holding its pipes open.
        os.register_at_fork(after_in_child=let_go_of_pipes)
    jobs: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    requests = os.fdopen(requests_descriptor, "rb")
    threading.Thread(target=_listen, args=(requests, jobs), daemon=True).start()
    answers, home = os.fdopen(answers_descriptor, "wb"), os.getcwd()  # noqa: PTH109
    while True:
        pickle.dump(perform(jobs.get(), BaseException), answers)  # sys.exit() is a failure too
        answers.flush()
        os.chdir(home)


def _listen(requests: BinaryIO, jobs: queue.SimpleQueue[bytes]) -> None:
    """Pass jobs on. The pipe ends when the parent does, however it dies, and then so do we."""
    with contextlib.suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            jobs.put(pickle.load(requests))
    if sys.platform != "win32":
        os.killpg(os.getpid(), signal.SIGKILL)
    os._exit(1)
