"""Work on the rows of a batch, shared among threads. It pays for calls that release the GIL."""

import functools
import itertools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from queue import SimpleQueue

MAX_THREADS = 1024
_FEWEST_ROWS = 256  # for each thread: waking one takes longer than fewer rows do
_PART_ROWS = 4096  # with fewer, threads would wait for the GIL between parts


@functools.cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One for each process, since a fork has none of its parent's threads."""
    return ThreadPoolExecutor(MAX_THREADS, "blitz")


def share_rows(work: Callable[[int, int], None], rows: int, threads: int) -> None:
    """Call `work(start, stop)` on parts of the rows, in this thread and others at the same time.

    Each thread takes the next part when it is free, since cores do not all run equally fast.
    """
    threads = min(threads, rows // _FEWEST_ROWS)
    if threads <= 1:
        work(0, rows)
        return
    parts = threads * max(rows // (threads * _PART_ROWS), 1)
    edges = (rows * part // parts for part in range(parts + 1))
    waiting: SimpleQueue[tuple[int, int] | None] = SimpleQueue()
    for part in (*itertools.pairwise(edges), *[None] * threads):
        waiting.put(part)

    def take_parts() -> None:
        while part := waiting.get():
            work(*part)

    futures = [_pool(os.getpid()).submit(take_parts) for _ in range(threads - 1)]
    try:
        take_parts()
    finally:
        wait(futures)
    for future in futures:
        future.result()
