"""Work on the rows of a batch, shared among threads. It pays for calls that release the GIL."""

import functools
import itertools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait

MAX_THREADS = 1024
_FEWEST_ROWS = 256  # for each thread: waking one takes longer than fewer rows do


@functools.cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One for each process, since a fork has none of its parent's threads."""
    return ThreadPoolExecutor(MAX_THREADS, "blitz")


def share_rows(work: Callable[[int, int], None], rows: int, threads: int) -> None:
    """Call `work(start, stop)` on parts of the rows, at the same time. This thread does one."""
    parts = min(threads, rows // _FEWEST_ROWS)
    if parts <= 1:
        work(0, rows)
        return
    own, *others = itertools.pairwise(rows * part // parts for part in range(parts + 1))
    futures = [_pool(os.getpid()).submit(work, *part) for part in others]
    try:
        work(*own)
    finally:
        wait(futures)
    for future in futures:
        future.result()
