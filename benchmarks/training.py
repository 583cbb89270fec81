"""`blitz train` beside the first release's: python benchmarks/training.py [FLAG...]

The flags go to `blitz train`, such as --players 4.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import loky

import blitz_agents
from release import versions

SEEDS, MATCHES, FRESH_SEED = (0, 1, 2), 20_000, 2026


def measure(environment: dict[str, str], *flags: str) -> tuple[float, str]:
    """The steps a second of training alone, and the rest of a row of the table."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-P", "-m", "blitz_cli", "train", *flags, f"--out={folder}"]
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=environment)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status:
            raise SystemExit(f"This failed: {' '.join(command)}")
        last = json.loads(Path(folder, "metrics.json").read_text())["curve"][-1]
        rules = blitz_agents.load(folder).rules  # type: ignore[attr-defined]
        result = blitz_agents.evaluate(folder, rules=rules, matches=MATCHES, seed=FRESH_SEED)
    gigabytes = usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)
    (low, high), rate = result.interval, last["steps"] / last["seconds"]
    wins = f"{result.win_rate:.1%} ({100 * low:.1f}–{100 * high:.1f})"
    return rate, f"{rate:,.0f} | {wins} | {seconds:.0f} | {gigabytes:.2f}"


def main(*flags: str) -> None:
    print(f"{loky.cpu_count()} cores")
    print("| version | seed | steps a second | against `threshold` | seconds | peak GB |")
    with versions() as both:
        rates: dict[str, list[float]] = {name: [] for name in both}
        for environment in both.values():
            measure(environment, *flags, "--steps=50000")  # compiles the kernels
        for seed in SEEDS:
            for name, environment in both.items():
                rate, row = measure(environment, *flags, f"--seed={seed}")
                rates[name].append(rate)
                print(f"| {name} | {seed} | {row} |", flush=True)
    gains = [new / old for old, new in zip(*rates.values(), strict=True)]
    print(f"{statistics.median(gains):.2f}× the release ({min(gains):.2f} to {max(gains):.2f})")


if __name__ == "__main__":
    main(*sys.argv[1:])
