"""The environments beside those of the first release: python benchmarks/release.py

Run it in a clone, since the release comes from the repository's history.
"""

import contextlib
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

RELEASE = "8845665"
HERE = Path(__file__).parent
ROUNDS, SECONDS = 15, 0.4
PLAYS = {
    "BatchEnv": "blitz_batch()",
    "BatchEnv, copy=False": "blitz_batch(copy=False)",
    "env()": "turn_taking(blitz_env.env())",
}
# Measures once for each line that it reads.
WORKER = """
import sys
from speed import *
play = {play}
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


def ratios(play: str, environments: dict[str, dict[str, str]]) -> list[float]:
    command = [sys.executable, "-P", "-c", WORKER.format(play=play, seconds=SECONDS)]
    pipe = subprocess.PIPE
    with contextlib.ExitStack() as stack:
        old, new = (
            stack.enter_context(subprocess.Popen(command, 0, stdin=pipe, stdout=pipe, env=each))
            for each in environments.values()
        )

        def rate(worker: subprocess.Popen[bytes]) -> float:
            assert worker.stdin and worker.stdout
            worker.stdin.write(b"\n")
            return float(worker.stdout.readline())

        return [rate(new) / rate(old) for _ in range(1 + ROUNDS)][1:]  # the first compiles


if __name__ == "__main__":
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    with versions() as both:
        for name, code in PLAYS.items():
            found = ratios(code, both)
            spread = f"{min(found):.2f} to {max(found):.2f}"
            print(f"{name}: {statistics.median(found):.2f}× the release ({spread})", flush=True)
