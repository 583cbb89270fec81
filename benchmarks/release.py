"""Speed beside the first release: python benchmarks/release.py [CONFIG [THREADS]]

It measures the environments, or self-play with settings such as benchmarks/gpu.toml. The release
uses two cores, unless it is given THREADS for each of its two networks.
Run it in a clone, since the release comes from the repository's history.
"""

import contextlib
import os
import statistics
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

RELEASE = "8845665"
HERE = Path(__file__).parent
ROUNDS, SECONDS = 15, 0.4
TRAINING_ROUNDS, TRAINING_SECONDS = 3, 4.0
PLAYS = {
    "BatchEnv": "blitz_batch()",
    "BatchEnv, copy=False": "blitz_batch(copy=False)",
    "env()": "turn_taking(blitz_env.env())",
}
# Says when it has compiled, and then measures once for each line that it reads.
WORKER = """
import sys
from speed import *
play = {play}
print(play(), flush=True)
for _ in sys.stdin:
    print(rate(play, {seconds}), flush=True)
"""


@contextlib.contextmanager
def versions() -> Iterator[dict[str, dict[str, str]]]:
    """By name, the environment variables with which Python imports that version of Blitz."""
    with tempfile.TemporaryDirectory() as old:
        archive = subprocess.check_output(["git", "archive", RELEASE], cwd=HERE.parent)
        subprocess.run(["tar", "-x", "-C", old], input=archive, check=True)

        def importing(root: Path) -> dict[str, str]:
            folders = [HERE, *(root / each for each in ("", "agents", "train", "cli"))]
            return os.environ | {"PYTHONPATH": os.pathsep.join(map(str, folders))}

        yield {"release": importing(Path(old)), "today": importing(HERE.parent)}


def compare(plays: Sequence[str], rounds: int, seconds: float) -> str:
    """`plays` are the release's code and today's. They take turns, in processes of their own."""
    with versions() as both, contextlib.ExitStack() as stack:

        def start(play: str, environment: dict[str, str]) -> subprocess.Popen[bytes]:
            command = [sys.executable, "-P", "-c", WORKER.format(play=play, seconds=seconds)]
            pipes: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            return stack.enter_context(subprocess.Popen(command, 0, env=environment, **pipes))

        def rate(worker: subprocess.Popen[bytes]) -> float:
            assert worker.stdin and worker.stdout
            worker.stdin.write(b"\n")
            return float(worker.stdout.readline())

        workers = list(map(start, plays, both.values()))
        if not all(worker.stdout and worker.stdout.readline() for worker in workers):
            raise SystemExit(f"This failed: {plays}")
        rates = [[rate(worker) for worker in workers] for _ in range(rounds)]
    old, new = map(statistics.median, zip(*rates, strict=True))
    gains = [ours / theirs for theirs, ours in rates]
    spread = f"{min(gains):.2f} to {max(gains):.2f}"
    return (
        f"{new:,.0f} a second, {statistics.median(gains):.2f}× the release's {old:,.0f} ({spread})"
    )


def main(config: str = "", threads: str = "1") -> None:
    if config:
        ours = tomllib.loads(Path(config).read_text())
        plays = f"self_play({ours | {'threads': int(threads)}})", f"self_play({ours})"
        print(compare(plays, TRAINING_ROUNDS, TRAINING_SECONDS))
        return
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    for name, play in PLAYS.items():
        print(f"{name}: {compare((play, play), ROUNDS, SECONDS)}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
