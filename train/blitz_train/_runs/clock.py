"""Seconds of work, without those in which Numba compiled kernels or read them from its cache."""

import contextlib
import time
from collections.abc import Iterator

from numba.core import event


class Clock:
    def __init__(self) -> None:
        self._compiling = event.TimingListener()

    def now(self) -> float:
        """Seconds since some fixed moment, as `time.perf_counter` gives them."""
        return time.perf_counter() - (self._compiling.duration if self._compiling.done else 0)

    @contextlib.contextmanager
    def watching(self) -> Iterator["Clock"]:
        """Compiling is left out only within this."""
        with event.install_listener("numba:compiler_lock", self._compiling):
            yield self
