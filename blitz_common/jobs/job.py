"""A job, and its journey as bytes between Blitz's own processes. No pickle is ever stored."""

import io
import itertools
import os
import pickle
import sys
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle

from ..errors import UserError

_INSIDE_JOB = "BLITZ_INSIDE_JOB"


@dataclass(frozen=True)
class Job:
    call: Callable[[], Any]
    modules: tuple[str, ...] = ()  # those that it will import by name
    gpus: int = 0  # that a cluster must set aside for it


@dataclass(frozen=True)
class Outcome:
    value: Any = None
    error: str | None = None
    details: str = ""  # the traceback, if there is one
    unexpected: bool = False  # it failed, and not for a user's mistake


class Runner(ABC):
    shares_disk: bool

    def __init__(self, at_once: int) -> None:
        self._at_once = at_once
        self._running: dict[Any, int] = {}  # each started job's handle, and its index

    def run(self, jobs: Sequence[Job]) -> Iterator[tuple[int, Outcome]]:
        """Each job's index and outcome, as it ends."""
        waiting = enumerate(jobs)
        while True:
            for index, job in itertools.islice(waiting, self._at_once - len(self._running)):
                self._running[self._start(job)] = index
            if not self._running:
                return
            handle, outcome = self._next_to_end()
            yield self._running.pop(handle), outcome

    @abstractmethod
    def _start(self, job: Job) -> Any: ...

    @abstractmethod
    def _next_to_end(self) -> tuple[Any, Outcome]: ...

    @abstractmethod
    def close(self) -> None:
        """Stop whatever still runs."""


class _NotingPickler(cloudpickle.Pickler):
    """Notes the modules that unpickling will import."""

    def __init__(self, file: io.BytesIO, modules: set[str]) -> None:
        super().__init__(file)
        self._modules = modules

    def reducer_override(self, thing: Any) -> Any:
        if isinstance(thing, type | FunctionType):
            self._modules.add(str(thing.__module__))
        elif isinstance(thing, ModuleType):
            self._modules.add(thing.__name__)
        return super().reducer_override(thing)


def pack(job: Job) -> tuple[bytes, set[str]]:
    """The job as bytes, and the modules it needs."""
    file, modules = io.BytesIO(), set(job.modules)
    _NotingPickler(file, modules).dump(job.call)
    return file.getvalue(), modules


def perform(packed: bytes, failures: type[BaseException]) -> Outcome:
    os.environ[_INSIDE_JOB] = "1"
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
