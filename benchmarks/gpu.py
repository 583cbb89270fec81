"""Decisions a second on a GPU, beside Pgx's Leduc poker there: python benchmarks/gpu.py

Two players make random legal moves, which are drawn on the device too.
Pgx comes from: pip install pgx "jax[cuda13]"
"""

import os
import statistics

import torch

import blitz_env
from speed import ROUNDS, Play, pgx_leduc, rate

SIZES, SECONDS = (2**16, 2**20), 0.4


def blitz_batch(games: int) -> Play:
    batch = blitz_env.BatchEnv(games, seed=0, view="compact", copy=False, device="cuda")
    step = batch.reset()

    def play() -> int:
        nonlocal step
        masks = torch.as_tensor(step.action_mask)
        # Checking the actions waits for the step before, so no work is left uncounted.
        step = batch.step(((1 + torch.rand(masks.shape, device="cuda")) * masks).argmax(1))
        return games

    return play


def main() -> None:
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # JAX would take most of the memory
    import jax

    print(jax.devices("gpu")[0].device_kind)  # it fails where Pgx would run on the CPU
    for games in SIZES:
        plays = blitz_batch(games), pgx_leduc(games)
        _compiling, *rounds = ([rate(play, SECONDS) for play in plays] for _ in range(1 + ROUNDS))
        ours, theirs = map(statistics.median, zip(*rounds, strict=True))
        print(f"{games:,} games: BatchEnv {ours:,.0f}, Pgx {theirs:,.0f}, {ours / theirs:.2f}×")


if __name__ == "__main__":
    main()
