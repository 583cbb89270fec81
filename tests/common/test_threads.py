import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from blitz_common.threads import share_rows, share_tasks, usable_cores


@pytest.mark.parametrize("threads", [1, 2, 7])
@pytest.mark.parametrize("rows", [0, 1, 513, 100_003])
def test_each_row_is_worked_on_once(rows, threads):
    parts = [np.arange(0)]
    share_rows(lambda start, stop: parts.append(np.arange(start, stop)), rows, threads)
    assert np.array_equal(np.sort(np.concatenate(parts)), np.arange(rows))


def test_a_thread_that_is_held_up_leaves_the_other_parts_to_the_rest():
    rows, last_part_done, held_up = 100_000, threading.Event(), []

    def work(start, stop):
        if start == 0:
            assert last_part_done.wait(60)
            held_up.append(stop)
        elif stop == rows:
            last_part_done.set()

    share_rows(work, rows, 2)
    assert held_up[0] < rows / 2


def test_an_error_in_another_thread_reaches_the_caller():
    caller, other_began = threading.current_thread(), threading.Event()

    def work(start, stop):
        if threading.current_thread() is not caller:
            other_began.set()
            raise ZeroDivisionError
        assert other_began.wait(60)

    with pytest.raises(ZeroDivisionError):
        share_rows(work, 100_000, 3)


def test_no_work_goes_on_after_a_thread_fails_to_start(monkeypatch):
    submit, started = ThreadPoolExecutor.submit, []

    def submit_once(pool, call):
        if started:
            raise RuntimeError("can't start new thread")
        started.append(submit(pool, call))
        return started[0]

    monkeypatch.setattr(ThreadPoolExecutor, "submit", submit_once)
    with pytest.raises(RuntimeError, match="can't start"):
        share_rows(lambda start, stop: time.sleep(0.001), 100_000, 3)
    assert started[0].done()


@pytest.mark.parametrize("threads", [1, 3])
def test_results_come_in_order_and_a_task_may_share_out_its_own(threads):
    def doubles(count):
        return share_tasks(lambda number: 2 * number, range(count), threads)

    assert share_tasks(doubles, [3, 0, 2], threads) == [[0, 2, 4], [], [0, 2]]


@pytest.mark.parametrize("cause", [ZeroDivisionError, KeyboardInterrupt])
def test_the_first_failure_or_ctrl_c_stops_the_other_tasks(cause):
    caller, both_began = threading.current_thread(), threading.Barrier(2)
    stop, begun, ended = threading.Event(), [], []

    def work(task):
        begun.append(task)
        both_began.wait(60)
        if threading.current_thread() is not caller:
            ended.append(stop.wait(60))
            raise LookupError
        if cause is KeyboardInterrupt:
            signal.raise_signal(signal.SIGINT)
        raise cause

    with pytest.raises(cause):
        share_tasks(work, range(9), 2, stop)
    assert sorted(begun) == [0, 1] and ended == [True]


@pytest.mark.parametrize(("limit", "cores"), [("1", 1), ("64", 8), ("", 8), ("4,2", 8)])
def test_omp_num_threads_limits_the_cores(limit, cores, monkeypatch):
    monkeypatch.setattr("loky.cpu_count", lambda: 8)
    monkeypatch.setenv("OMP_NUM_THREADS", limit)
    assert usable_cores() == cores
