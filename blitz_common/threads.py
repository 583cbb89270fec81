"""Work on the rows of a batch, shared among threads. It pays for calls that release the GIL."""

import functools
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from queue import SimpleQueue

MAX_THREADS = 1024
_SMALLEST_PART = 1024  # with fewer rows, threads would wait for the GIL between parts


@functools.cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One for each process, since a fork has none of its parent's threads."""
    return ThreadPoolExecutor(MAX_THREADS, "blitz")


def _parts(rows: int, threads: int) -> Iterator[tuple[int, int]]:
    """Large at first and then ever smaller, so that the threads finish together."""
    start = 0
    while start < rows:
        stop = min(start + max((rows - start) // (2 * threads), _SMALLEST_PART), rows)
        yield start, stop
        start = stop


def share_rows(work: Callable[[int, int], None], rows: int, threads: int) -> None:
    """Call `work(start, stop)` on parts of the rows, in this thread and others at the same time.

    Each thread takes the next part when it is free, since cores do not all run equally fast.
    """
    if threads == 1 or rows <= _SMALLEST_PART:
        work(0, rows)
        return
    parts = list(_parts(rows, threads))
    threads = min(threads, len(parts))
    waiting: SimpleQueue[tuple[int, int] | None] = SimpleQueue()
    for part in (*parts, *[None] * threads):
        waiting.put(part)

    def take_parts() -> None:
        while part := waiting.get():
            work(*part)

    futures = []
    try:
        for _ in range(threads - 1):
            futures.append(_pool(os.getpid()).submit(take_parts))
        take_parts()
    finally:
        wait(futures)
    for future in futures:
        future.result()
