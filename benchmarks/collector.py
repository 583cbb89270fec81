"""What a Collector adds to the cost of a compact step: python benchmarks/collector.py

Both play the same games by turns, and only this thread's processor time inside them counts.
"""

import time

import numpy as np

from blitz_env import BatchEnv, Collector

GAMES, STEPS, TURNS = 1024, 128, 9
CASES = ((2, 32), (4, 32), (16, 32), (2, 8), (2, 1))  # players, and steps between takes


def ratios(players: int, rollout: int) -> np.ndarray:
    """For each turn: the plain step's nanoseconds, and the share added without and with `next_`."""
    plain, env = (BatchEnv(GAMES, players=players, view="compact", seed=0) for _ in range(2))
    collector, rng, rows = Collector(env), np.random.default_rng(0), []
    step, log_probs = plain.reset(), np.zeros(GAMES, np.float32)
    collector.reset()
    for _ in range(1 + TURNS):  # the first compiles
        moves, stepping, gathering = [], 0.0, 0.0
        for _ in range(STEPS):
            moves.append((rng.random(step.action_mask.shape) + step.action_mask).argmax(1))
            start = time.thread_time()
            step = plain.step(moves[-1])
            stepping += time.thread_time() - start
        start = time.thread_time()
        for count, actions in enumerate(moves, 1):
            collector.step(actions, log_probs=log_probs)
            if count % rollout == 0:
                data, taken = collector.take(), time.thread_time()
                _ = data.next_observations, data.next_masks
                gathering += time.thread_time() - taken
        total = time.thread_time() - start
        added = (total - gathering) / stepping - 1, total / stepping - 1
        rows.append((1e9 * stepping / STEPS / GAMES, *added))
    return np.array(rows[1:])


if __name__ == "__main__":
    print("| players | steps between takes | a plain step, ns | added | with `next_observations` |")
    for players, rollout in CASES:
        plain, added, with_next = np.median(ratios(players, rollout), 0)
        print(
            f"| {players} | {rollout} | {plain:.0f} | {added:.0%} | {with_next:.0%} |", flush=True
        )
