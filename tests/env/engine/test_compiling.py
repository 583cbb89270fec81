"""Compiled code never goes stale or astray. These compile one small kernel of a copied engine."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest

import blitz_env
from blitz_env._engine import kernels
from blitz_env._engine.state import GAME

NOTICE = "Blitz is compiling"
PATIENCE = 300  # seconds, after which a process counts as hung
FIRST_RUN = """
import numpy as np
from engine import kernels, state
games = np.zeros(1, state.GAME)
kernels.key_games(games, np.uint64(1), np.arange(1))
print(games["key"][0])
"""
FORK = """
import multiprocessing, blitz_env
batch = blitz_env.BatchEnv(3000, seed=1, players=5, first_lap_knock=False, threads=2)
batch.reset()
step = batch.step([0] * 3000)
def play_on(_):
    return batch.clone().step(step.action_mask.argmax(1)).observation.tobytes().hex()
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(*pool.map(play_on, range(2)), play_on(0))
"""


@pytest.fixture
def engine(tmp_path):
    source = Path(blitz_env.__file__).parent / "_engine"
    return shutil.copytree(
        source, tmp_path / "engine", ignore=shutil.ignore_patterns("__pycache__")
    )


@pytest.fixture
def right_key():
    games = np.zeros(1, GAME)
    kernels.key_games(games, np.uint64(1), np.arange(1))
    return int(games["key"][0])


def start(engine, cache):
    return subprocess.Popen(
        [sys.executable, "-B", "-c", FIRST_RUN],
        cwd=engine.parent,
        env=os.environ | {"NUMBA_CACHE_DIR": str(cache)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def result(process):
    try:
        out, err = process.communicate(timeout=PATIENCE)
    finally:
        process.kill()
    assert process.returncode == 0, err
    return int(out), err


def test_two_first_runs_at_once_then_the_cache_then_an_edit(engine, tmp_path, right_key):
    cache = tmp_path / "cache"
    first_runs = list(map(result, [start(engine, cache), start(engine, cache)]))
    assert [key for key, _ in first_runs] == [right_key] * 2
    assert any(NOTICE in err for _, err in first_runs)
    assert result(start(engine, cache)) == (right_key, "")

    with (engine / "rng.py").open("a") as callee:
        callee.write("\n@jit\ndef branch(key, index):\n    return np.uint64(7)\n")
    key, err = result(start(engine, cache))
    assert key == 7 and err.count(NOTICE) == 1


def test_with_nowhere_to_write(engine, tmp_path, right_key):
    # Files in the way stop even root, whom permissions do not.
    for blocked in (tmp_path / "cache", engine / "__pycache__"):
        blocked.touch()
    before = set(tmp_path.rglob("*"))
    key, err = result(start(engine, tmp_path / "cache"))
    assert key == right_key and "Set NUMBA_CACHE_DIR" in err
    assert set(tmp_path.rglob("*")) == before


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_another_process_plays_the_same_and_can_fork(tmp_path):
    batch = blitz_env.BatchEnv(3000, seed=1, players=5, first_lap_knock=False)
    batch.reset()
    step = batch.step(batch.step([0] * 3000).action_mask.argmax(1))
    out = subprocess.check_output(
        [sys.executable, "-c", FORK], cwd=tmp_path, text=True, timeout=PATIENCE
    )
    assert out.split() == [step.observation.tobytes().hex()] * 3


def test_the_tests_run_with_bounds_checks():
    with pytest.raises(IndexError):
        kernels.key_games(np.zeros(2, GAME), np.uint64(1), np.arange(2)[:1])


def test_a_damaged_or_blocked_cache_only_costs_compiling(engine, tmp_path, right_key):
    cache = tmp_path / "cache"
    result(start(engine, cache))
    for file in cache.rglob("*.nb?"):
        file.write_bytes(b"")
    assert result(start(engine, cache))[0] == right_key
    assert result(start(engine, cache)) == (right_key, "")
    for file in list(cache.rglob("*.nb?")):
        file.unlink()
        file.mkdir()
    assert result(start(engine, cache))[0] == right_key


def test_running_uncompiled_is_refused_by_name(monkeypatch):
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")
    command = [sys.executable, "-m", "blitz_cli", "eval", "greedy"]
    run = subprocess.run(command, capture_output=True, text=True)
    assert run.returncode == 2 and "NUMBA_DISABLE_JIT" in run.stderr


def test_numba_still_leaves_out_reference_counts():
    with pytest.raises(Exception, match="NRT"):
        numba.njit(lambda: np.zeros(1), _nrt=False)()
