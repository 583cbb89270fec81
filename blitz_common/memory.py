"""Refusing work that cannot fit in memory, before the system has to kill it."""

import contextlib
from pathlib import Path

import psutil

from .errors import TooLargeError

_ALWAYS_FITS = 2**26
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def _available_bytes() -> int:
    limits = [psutil.virtual_memory().available]
    for path in _CONTAINER_LIMITS:
        with contextlib.suppress(OSError, ValueError):
            limits.append(int(Path(path).read_text()))
    with contextlib.suppress(AttributeError):  # psutil has `rlimit` only where `ulimit` binds
        process = psutil.Process()
        used = process.memory_info()
        for kind, size in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)):
            if (limit := process.rlimit(kind)[0]) != psutil.RLIM_INFINITY:
                limits.append(max(limit - size, 0))
    return min(limits)


def check_fits(what: str, needed: int) -> None:
    if needed > _ALWAYS_FITS and needed > (available := _available_bytes()):
        raise TooLargeError(
            f"{what} would need {needed / 1e9:,.1f} GB of memory, "
            f"and {available / 1e9:,.1f} GB is available"
        )
