import contextlib
import os
import signal
import sys
import warnings
from concurrent.futures import Future
from dataclasses import dataclass
from io import StringIO

import pytest

# Set before Numba or a maths library is imported. Subprocesses inherit them.
os.environ["NUMBA_BOUNDSCHECK"] = "1"
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
# A shell's background jobs ignore Ctrl-C, and so would the programs that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)
if sys.platform != "win32":  # likewise under nohup
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


@dataclass
class Outcome:
    code: int
    out: str
    err: str


@pytest.fixture
def blitz(capsys, monkeypatch, tmp_path):
    """Runs the `blitz` command in this process, in an empty folder unless given one."""
    from blitz_cli._app import main

    def run(*arguments, cwd=tmp_path, input=""):
        monkeypatch.chdir(cwd)
        monkeypatch.setattr(sys, "argv", ["blitz", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", StringIO(input))
        monkeypatch.setattr(sys, "path", sys.path.copy())
        capsys.readouterr()
        with warnings.catch_warnings(), pytest.raises(SystemExit) as stopped:
            main()
        return Outcome(stopped.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture
def quick_hints(monkeypatch):
    """The fewest play-outs, for tests that do not read a hint's chances."""
    from blitz_agents import Session

    monkeypatch.setitem(Session.advise.__kwdefaults__, "budget", 1)


@pytest.fixture
def jobs_in_this_process(monkeypatch):
    """Spares each benchmark a worker's start. test_benchmark.py runs real ones."""
    import cloudpickle

    from blitz_common.jobs.runner import Runner, perform

    def submit(job):
        future = Future()
        future.set_result(perform(cloudpickle.dumps(job.call), Exception))
        return future

    runner = contextlib.nullcontext(Runner(1, submit, str))
    monkeypatch.setattr("blitz_train._benchmark.open_runner", lambda *arguments: runner)


@pytest.fixture
def no_figures(monkeypatch):
    monkeypatch.setattr("blitz_train._benchmark.figures.draw_figures", lambda *arguments: None)
