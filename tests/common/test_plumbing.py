"""Figures and local jobs."""

import os
import signal
import subprocess
import sys
import threading
import time

import psutil

from blitz_common.figures import label
from blitz_common.jobs import Job, open_runner

ORPHANING = """
import os, time
from blitz_common.jobs import Job, open_runner
with open_runner(None, 1) as runner:
    list(runner.run([Job(lambda: (print(os.getpid(), flush=True), time.sleep(100)))]))
"""


def test_labels_that_differ_stay_different():
    names = [f"{'x' * 30}{middle}{'y' * 30}" for middle in "ab"] + ["a\tb", "a\nb", "a b"]
    assert len(set(map(label, names))) == len(names)


def test_a_long_label_is_wrapped_whole():
    lines = label(name := f"{'x' * 30}a{'y' * 30}").splitlines()
    assert len(lines) == 2 and "".join(lines) == name


def test_letters_that_the_font_lacks_are_spelt_out():
    assert label("冠 é") == r"\u51a0 é"


def test_workers_end_with_a_parent_that_is_killed():
    with subprocess.Popen([sys.executable, "-c", ORPHANING], stderr=subprocess.PIPE) as parent:
        worker = psutil.Process(int(parent.stderr.readline()))
        parent.kill()
        parent.communicate(timeout=60)  # ends only when the worker lets go of the pipe
    assert (
        not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE or worker.wait(5) is None
    )


def test_a_runner_outlives_its_workers():
    def die_leaving_a_child():
        if not os.fork():
            time.sleep(1000)
        os._exit(3)

    earlier_threads = set(threading.enumerate())
    with open_runner(None, 1) as runner:
        ((_, first),) = runner.run([Job(os.getpid)])
        os.kill(first.value, signal.SIGKILL)
        for thread in set(threading.enumerate()) - earlier_threads:
            thread.join(60)  # the pool's threads end once it knows that its worker is dead
        outcomes = dict(runner.run([Job(lambda: 1), Job(die_leaving_a_child), Job(lambda: 2)]))
    assert [outcomes[0].value, outcomes[2].value] == [1, 2] and "exit code 3" in outcomes[1].error
