"""Work shared among threads. It pays for calls that release the GIL."""

import functools
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")

MAX_THREADS = 1024
_SMALLEST_PART = 1024  # with fewer rows, threads would wait for the GIL between parts


def usable_cores() -> int:
    """The cores that this process may use. OMP_NUM_THREADS limits them, as it does in a job."""
    import loky

    limit = os.environ.get("OMP_NUM_THREADS", "")
    return min(loky.cpu_count(), max(int(limit), 1) if limit.isdecimal() else MAX_THREADS)


@functools.cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One for each process, since a fork has none of its parent's threads."""
    return ThreadPoolExecutor(MAX_THREADS, "blitz")


def share_tasks(
    work: Callable[[Task], Result],
    tasks: Iterable[Task],
    threads: int,
    stop: threading.Event | None = None,
) -> list[Result]:
    """The result of each task, in order, from this thread and up to `threads - 1` others.

    Each thread takes the next task when it is free. After a failure or Ctrl-C no task begins, and
    `stop` is set, which long tasks can watch. Once all have ended, the first failure is raised.
    """
    waiting = deque(enumerate(tasks))
    count, taking, stopped = len(waiting), threading.Lock(), stop or threading.Event()
    results: dict[int, Result] = {}
    failures: list[BaseException] = []

    def take_tasks() -> None:
        try:
            while not failures:
                with taking:
                    if not waiting:
                        return
                    index, task = waiting.popleft()
                results[index] = work(task)
        except BaseException as failure:
            fail(failure)

    def fail(failure: BaseException) -> None:
        failures.append(failure)
        stopped.set()

    helpers = []
    try:
        for _ in range(min(threads, count) - 1):
            helpers.append(_pool(os.getpid()).submit(take_tasks))
        take_tasks()
        wait(helpers)
    except BaseException as failure:  # Ctrl-C, or a thread that could not start
        fail(failure)
        wait(helpers)
    if failures:
        raise failures[0]
    return [results[index] for index in range(count)]


def _parts(rows: int, threads: int) -> Iterator[tuple[int, int]]:
    """Large at first and then ever smaller, so that the threads finish together."""
    start = 0
    while start < rows:
        stop = min(start + max((rows - start) // (2 * threads), _SMALLEST_PART), rows)
        yield start, stop
        start = stop


def share_rows(work: Callable[[int, int], None], rows: int, threads: int) -> None:
    """Call `work(start, stop)` on parts of the rows, on up to so many threads."""
    if threads == 1 or rows <= _SMALLEST_PART:
        work(0, rows)
    else:
        share_tasks(lambda part: work(*part), _parts(rows, threads), threads)
