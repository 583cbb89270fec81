"""What `blitz train` reaches, in what time and memory: python benchmarks/training.py [FOLDER]

The runs are kept in FOLDER, if one is given.
"""

import os
import subprocess
import sys
import tempfile
import time

import blitz_agents

RUNS = (
    *(("selfplay", players, seed) for players in (2, 4) for seed in (0, 1, 2)),
    ("maskable-ppo", 2, 0),
)
MATCHES, FRESH_SEED = 20_000, 2026


def measure(algo: str, players: int, seed: int, folder: str) -> str:
    flags = f"--algo={algo}", f"--players={players}", f"--seed={seed}", f"--out={folder}"
    start, quiet = time.perf_counter(), subprocess.DEVNULL
    command = [sys.executable, "-m", "blitz_cli", "train", *flags]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=quiet, stderr=quiet).pid, 0)
    seconds = time.perf_counter() - start
    if status:
        raise SystemExit(f"This failed: {' '.join(command)}")
    gigabytes = usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)
    result = blitz_agents.evaluate(folder, players=players, matches=MATCHES, seed=FRESH_SEED)
    low, high = result.interval
    wins = f"{result.win_rate:.1%} ({100 * low:.1f}–{100 * high:.1f})"
    return f"| `{algo}` | {players} | {seed} | {wins} | {seconds:.0f} | {gigabytes:.2f} |"


if __name__ == "__main__":
    print("| algorithm | players | seed | against `threshold` | seconds | peak GB |")
    with tempfile.TemporaryDirectory() as scratch:
        home = sys.argv[1] if len(sys.argv) > 1 else scratch
        for algo, players, seed in RUNS:
            print(measure(algo, players, seed, f"{home}/{algo}-{players}p-seed{seed}"), flush=True)
