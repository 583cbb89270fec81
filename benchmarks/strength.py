"""The champions' and the search player's results: python benchmarks/strength.py"""

import time
from concurrent.futures import ProcessPoolExecutor

import blitz_agents
import blitz_env

FRESH_SEED = 2026  # no run was tuned or chosen on these deals
TABLES = (2, 3, 4, 6, 9, 16)

Pairing = tuple[str, str, int, int]  # agent, opponent, players, matches


PAIRINGS: list[Pairing] = [
    ("champion-v1", "champion-v0", 2, 400_000),
    *(
        (*pair, players, 480_000 // players)
        for players in TABLES[1:]
        for pair in (("champion-v1", "champion-v0"), ("champion-v0", "champion-v1"))
    ),
    *(("champion-v1", "threshold", players, 80_000 // players) for players in TABLES),
    *(("champion-v1", "search", players, 2000) for players in (2, 4)),
    *(("search", "threshold", players, 6000) for players in (2, 4)),
    *(("threshold", "greedy", players, 20_000) for players in (2, 4)),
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
    for size in (2, 4, 16):
        print(f"search, {size} players: {search_milliseconds(size):.1f} ms a decision")
    print("| agent | against | players | matches | wins | × fair share |", flush=True)
    with ProcessPoolExecutor() as pool:
        for row in pool.map(play, PAIRINGS):
            print(row, flush=True)
