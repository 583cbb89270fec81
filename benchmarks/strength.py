"""The champion's and the search player's results: python benchmarks/strength.py RUN_2P RUN_4P

The two arguments are the folders of `blitz train` and of `blitz train --players 4`.
"""

import sys
import time
from concurrent.futures import ProcessPoolExecutor

import blitz_agents
import blitz_env

FRESH_SEED = 2026  # no run was tuned or chosen on these deals
TABLES = (2, 3, 4, 6, 9, 16)

Pairing = tuple[str, str, int, int]  # agent, opponent, players, matches


def pairings(run_2p: str, run_4p: str) -> list[Pairing]:
    return [
        ("champion", "search", 4, 6000),
        ("champion", "search", 2, 6000),
        ("search", "threshold", 2, 6000),
        ("search", "threshold", 4, 6000),
        *(("champion", "threshold", n, 40_000 if n <= 4 else 20_000) for n in TABLES),
        *(("threshold", "greedy", n, 20_000) for n in (2, 4)),
        ("champion", run_2p, 2, 40_000),
        ("champion", run_4p, 4, 40_000),
    ]


def play(pairing: Pairing) -> str:
    agent, opponent, players, matches = pairing
    result = blitz_agents.evaluate(
        agent, opponent, players=players, matches=matches, seed=FRESH_SEED
    )
    low, high = result.interval
    wins = f"{result.win_rate:.1%} ({100 * low:.1f}–{100 * high:.1f})"
    shares = f"{result.win_rate * players:.2f}"
    return f"| {agent} | {opponent} | {players} | {result.matches:,} | {wins} | {shares} |"


def search_milliseconds(players: int) -> float:
    batch = blitz_env.BatchEnv(20, players=players, seed=FRESH_SEED)
    agent, step, turns = blitz_agents.load("search", batch.rules), batch.reset(), 100
    agent.act(step.observation, step.action_mask)
    start = time.perf_counter()
    for _ in range(turns):
        step = batch.step(agent.act(step.observation, step.action_mask))
    return 1000 * (time.perf_counter() - start) / (turns * len(batch))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        raise SystemExit(__doc__)
    for size in (2, 4, 16):
        print(f"search, {size} players: {search_milliseconds(size):.1f} ms a decision")
    print("| agent | against | players | matches | wins | × fair share |", flush=True)
    with ProcessPoolExecutor() as pool:
        for row in pool.map(play, pairings(*sys.argv[1:])):
            print(row, flush=True)
