"""The speed and strength of `blitz train`: python benchmarks/training.py [ARGUMENT...]

The arguments go to `blitz train`, such as --players 4 or --config benchmarks/gpu.toml.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import loky

import blitz_agents

SEEDS, MATCHES, FRESH_SEED = (0, 1, 2), 20_000, 2026
OPPONENTS = "threshold", "champion"


def win_rate(folder: str, opponent: str) -> str:
    rules = blitz_agents.load(folder).rules
    result = blitz_agents.evaluate(folder, opponent, rules=rules, matches=MATCHES, seed=FRESH_SEED)
    low, high = result.interval
    return f"{result.win_rate:.1%} ({100 * low:.1f}–{100 * high:.1f})"


def measure(*arguments: str) -> list[str]:
    """The steps a second count training alone. The seconds and memory are the whole command's."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-P", "-m", "blitz_cli", "train", *arguments, f"--out={folder}"]
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status:
            raise SystemExit(f"This failed: {' '.join(command)}")
        last = json.loads(Path(folder, "metrics.json").read_text())["curve"][-1]
        wins = [win_rate(folder, opponent) for opponent in OPPONENTS]
    gigabytes = usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)
    return [f"{last['steps'] / last['seconds']:,.0f}", *wins, f"{seconds:.0f}", f"{gigabytes:.2f}"]


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def main(*arguments: str) -> None:
    print(f"{loky.cpu_count()} cores")
    against = (f"against `{opponent}`" for opponent in OPPONENTS)
    print_row("seed", "steps a second", *against, "seconds", "peak GB")
    measure(*arguments, "--steps=50000")  # compiles the kernels
    for seed in SEEDS:
        print_row(seed, *measure(*arguments, f"--seed={seed}"))


if __name__ == "__main__":
    main(*sys.argv[1:])
