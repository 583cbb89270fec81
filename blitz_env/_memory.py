"""Refusing work that cannot fit in memory, before the system has to kill it."""

import contextlib
import os
import re
from pathlib import Path

_ALWAYS_FITS = 2**26
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


class TooLargeError(MemoryError, ValueError):
    """A request that needs more memory than there is."""


def _available_bytes() -> int | None:
    limits = []
    with contextlib.suppress(AttributeError, OSError, ValueError):
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    with contextlib.suppress(OSError):
        free = re.findall(r"MemAvailable:\s*(\d+) kB", Path("/proc/meminfo").read_text())
        limits.extend(1024 * int(kilobytes) for kilobytes in free)
    for path in _CONTAINER_LIMITS:
        with contextlib.suppress(OSError, ValueError):
            limits.append(int(Path(path).read_text()))
    return min(limits, default=None)


def check_fits(what: str, needed: int) -> None:
    available = _available_bytes() if needed > _ALWAYS_FITS else None
    if available is not None and needed > available:
        raise TooLargeError(
            f"{what} would need {needed / 1e9:,.1f} GB of memory, "
            f"and {available / 1e9:,.1f} GB is available"
        )
