"""A job, and its journey as bytes between Blitz's own processes. No pickle is ever stored."""

import io
import os
import pickle
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle

_INSIDE_JOB = "BLITZ_INSIDE_JOB"


@dataclass(frozen=True)
class Job:
    call: Callable[[], Any]
    modules: tuple[str, ...] = ()  # those that it will import by name


@dataclass(frozen=True)
class Outcome:
    value: Any = None
    error: str | None = None
    details: str = ""  # the traceback, if there is one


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
    except failures as error:
        plain = isinstance(error, ValueError)
        message = str(error) if plain else f"{type(error).__name__}: {error}"
        return Outcome(error=message or type(error).__name__, details=traceback.format_exc())
    finally:
        sys.stdout.flush()


def inside_job() -> bool:
    return _INSIDE_JOB in os.environ
