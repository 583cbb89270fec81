"""Files, memory, figures and local jobs."""

import os
import pickle
import resource
import signal
import subprocess
import sys
import time

import psutil
import pytest

import blitz_env
from blitz_common import check_fits, write_atomically
from blitz_common.figures import label, save
from blitz_common.jobs import Job, open_runner

ORPHANING = """
import os, time
from blitz_common.jobs import Job, open_runner
with open_runner(None, 1) as runner:
    list(runner.run([Job(lambda: (print(os.getpid(), flush=True), time.sleep(100)))]))
"""


@pytest.fixture
def ulimit():
    before = {}

    def limit(kind, size):
        before.setdefault(kind, resource.getrlimit(kind))
        resource.setrlimit(kind, (size, before[kind][1]))

    yield limit
    for kind, limits in before.items():
        resource.setrlimit(kind, limits)


def test_a_file_that_cannot_grow_is_named(tmp_path):
    code = "import resource, blitz_common; resource.setrlimit(resource.RLIMIT_FSIZE, (9, 9)); "
    code += "from blitz_env._records.lines import *; append_lines(Path('m.jsonl'), 'x' * 99)"
    run = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert "m.jsonl: File too large" in run.stderr


def test_a_file_error_is_a_users_mistake_of_its_built_in_type(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(NotADirectoryError) as raised:
        write_atomically(tmp_path / "file" / "inside" / "it", "")
    again = pickle.loads(pickle.dumps(raised.value))
    assert isinstance(again, blitz_env.UserError) and type(again) is type(raised.value)


def test_a_limit_on_address_space_counts(ulimit):
    ulimit(resource.RLIMIT_AS, psutil.Process().memory_info().vms + 10**9)
    with pytest.raises(MemoryError, match=r"2\.0 GB of memory, and [01]\.\d GB is available"):
        check_fits("This", 2 * 10**9)


def test_labels_that_differ_stay_different():
    names = [f"{'x' * 30}{middle}{'y' * 30}" for middle in "ab"] + ["a\tb", "a\nb", "a b"]
    assert len(set(map(label, names))) == len(names)


def test_letters_that_the_font_lacks_are_warned_of(tmp_path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(1, 1))
    figure.suptitle(label("冠军"))
    with pytest.warns(UserWarning, match="missing from font"):
        save(figure, tmp_path / "figure.png")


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

    with open_runner(None, 1) as runner:
        ((_, first),) = runner.run([Job(os.getpid)])
        os.kill(first.value, signal.SIGKILL)
        while psutil.pid_exists(first.value):
            time.sleep(0.01)
        outcomes = dict(runner.run([Job(lambda: 1), Job(die_leaving_a_child), Job(lambda: 2)]))
    assert [outcomes[0].value, outcomes[2].value] == [1, 2] and "exit code 3" in outcomes[1].error
