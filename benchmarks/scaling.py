"""Batch sizes, threads and start-up: python benchmarks/scaling.py"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import loky
import numpy as np

import blitz_agents
import blitz_env
from blitz_common.threads import share_rows
from speed import Batch, rate

SIZES = (1000, 3000, 10_000, 30_000, 100_000)
THREAD_GAMES, THREAD_STEPS, REPEATS = 65_536, 40, 7
BYTES_WRITTEN = 700  # about what a step writes for each game in the cards view
FIRST_STEP = "import gymnasium; e = gymnasium.make('blitz_env:Blitz-v1'); e.reset(); e.step(0)"


def sizes() -> None:
    print("games  ns a decision  with copy=False  peak bytes a game")
    Batch(1, view="compact")()
    for games in SIZES:
        tracemalloc.start()
        fresh = Batch(games, view="compact")
        fresh()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        times = [
            1e9 / statistics.median(rate(play, 0.3) for _ in range(REPEATS))
            for play in (fresh, Batch(games, view="compact", copy=False))
        ]
        print(f"{games:7,}{times[0]:13.0f}{times[1]:17.0f}{peak / games:19,.0f}")


def threads() -> None:
    cores = loky.cpu_count()
    for view in ("cards", "compact"):
        batches = [
            blitz_env.BatchEnv(THREAD_GAMES, seed=0, view=view, copy=False, threads=count)
            for count in (1, cores)
        ]
        _seconds_stepping(batches)  # compiles the kernels
        _print_gain(f"{view} view", cores, [_seconds_stepping(batches) for _ in range(REPEATS)])
    _print_gain("only writing memory", cores, [_seconds_writing(cores) for _ in range(REPEATS)])


def _print_gain(name: str, cores: int, seconds: list[np.ndarray]) -> None:
    gains = [one / many for one, many in seconds]
    middle, spread = statistics.median(gains), f"{min(gains):.2f} to {max(gains):.2f}"
    print(f"{THREAD_GAMES:,} games, {name}: {cores} threads make {middle:.2f}× one ({spread})")


def _seconds_stepping(batches: list[blitz_env.BatchEnv]) -> np.ndarray:
    """For the same games, by turns. Choosing the moves is the caller's work, and is not counted."""
    masks, *_ = [batch.reset(seed=0).action_mask for batch in batches]
    rng, seconds = np.random.default_rng(0), np.zeros(len(batches))
    for _ in range(THREAD_STEPS):
        actions = ((1 + rng.random(masks.shape, np.float32)) * masks).argmax(1)
        for index in rng.permutation(len(batches)):
            start = time.perf_counter()
            masks = batches[index].step(actions).action_mask
            seconds[index] += time.perf_counter() - start
    return seconds


def _seconds_writing(cores: int) -> np.ndarray:
    """With one thread and with all. It shows whether the memory is any faster for more cores."""
    memory, seconds = np.ones((THREAD_GAMES, BYTES_WRITTEN), np.int8), np.zeros(2)
    rng, counts = np.random.default_rng(0), (1, cores)
    for _ in range(THREAD_STEPS):
        for index in rng.permutation(len(counts)):
            start = time.perf_counter()
            share_rows(lambda first, stop: memory[first:stop].fill(0), len(memory), counts[index])
            seconds[index] += time.perf_counter() - start
    return seconds


def start_up() -> None:
    policy = str(next(Path(blitz_agents.__file__).parent.rglob("duel.safetensors")))
    with tempfile.TemporaryDirectory() as cache:

        def seconds(*arguments: str) -> float:
            start, environment = time.perf_counter(), os.environ | {"NUMBA_CACHE_DIR": cache}
            command = [sys.executable, *arguments]
            subprocess.run(command, env=environment, check=True, capture_output=True)
            return time.perf_counter() - start

        for name, arguments in (
            ("Import to a first step of Blitz-v1", ("-c", FIRST_STEP)),
            ("blitz eval of a policy file", ("-m", "blitz_cli", "eval", policy)),
        ):
            first, later = seconds(*arguments), [seconds(*arguments) for _ in range(3)]
            print(f"{name}: {first:.1f} s while compiling, then {statistics.median(later):.1f} s")


if __name__ == "__main__":
    sizes()
    threads()
    start_up()
