"""What jobs have in common, wherever they run. They travel as pickles, which are never stored."""

import itertools
import os
import pickle
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from typing import Any

from ..errors import UserError

_INSIDE_JOB = "BLITZ_INSIDE_JOB"
_LIBRARIES = ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "VECLIB_MAXIMUM", "NUMBA_NUM")
ENVIRONMENT = {_INSIDE_JOB: "1", **{f"{library}_THREADS": "1" for library in _LIBRARIES}}


@dataclass(frozen=True)
class Job:
    call: Callable[[], Any]
    gpus: int = 0  # that a cluster must set aside for it


@dataclass(frozen=True)
class Outcome:
    value: Any = None
    error: str | None = None
    details: str = ""  # the traceback, if there is one
    unexpected: bool = False  # it failed, and not for a user's mistake


@dataclass(frozen=True)
class Runner:
    at_once: int
    submit: Callable[[Job], Future[Outcome]]
    explain: Callable[[BaseException], str]  # why a job gave no outcome
    cluster: dict[str, float] | None = None  # its resources; None on this machine

    def run(self, jobs: Iterable[Job]) -> Iterator[tuple[int, Outcome]]:
        """Each job's index and outcome, as it ends."""
        waiting, running = enumerate(jobs), dict[Future[Outcome], int]()
        while True:
            for index, job in itertools.islice(waiting, self.at_once - len(running)):
                running[self.submit(job)] = index
            if not running:
                return
            ended = wait(running, return_when=FIRST_COMPLETED).done.pop()
            if error := ended.exception():
                yield running.pop(ended), Outcome(None, self.explain(error), str(error), True)
            else:
                yield running.pop(ended), ended.result()


def perform(packed: bytes, failures: type[BaseException]) -> Outcome:
    """Errors go back as text, since a user's exception may not survive pickling."""
    try:
        return Outcome(pickle.loads(packed)())
    except UserError as error:
        return Outcome(None, str(error), traceback.format_exc())
    except failures as error:
        return Outcome(None, f"{type(error).__name__}: {error}", traceback.format_exc(), True)
    finally:
        sys.stdout.flush()


def inside_job() -> bool:
    return _INSIDE_JOB in os.environ
