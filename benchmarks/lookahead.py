"""The figures of docs/lookahead.md: python benchmarks/lookahead.py PART

The parts are `beliefs`, `player` and `tiny`.
"""

import sys
import tempfile
import time
from typing import Any

import numpy as np

import blitz_agents
import blitz_env
import blitz_train
from blitz_agents._arena.weakness import mean_gain, respond
from blitz_agents._players.lookahead.player import regularised
from blitz_env import BatchEnv, Rules

FRESH_SEED = 2027  # nothing was tuned on it
POSITIONS, STEPS_IN, MATCHES, TIMED_MOVES = 200, 37, 100, 60
LEARNERS = "selfplay", "dmc", "mmd"


def mean_of(samples: np.ndarray) -> str:
    return f"{samples.mean():.2f} ± {1.96 * samples.std() / np.sqrt(len(samples)):.2f}"


def calibration(players: int, view: str) -> str:
    """For the seat that played last, in positions of champion-v1's own play."""
    rules, figures = Rules(players=players, tokens=9), []
    batch = BatchEnv(POSITIONS, rules=rules, view=view, seed=FRESH_SEED)
    champion, step = blitz_agents.load("champion-v1", rules), batch.reset()
    for _ in range(STEPS_IN):
        step = batch.step(champion.act(step.observation, step.action_mask))
    held = batch.state()[:, blitz_env.state_layout(rules)["hands"]].reshape(POSITIONS, players, -1)
    rng = np.random.default_rng(0)
    for seen, hands_held, seat in zip(step.observation, held, step.seat, strict=True):
        truth = np.flatnonzero(hands_held[seat - 1])
        hands, chances = blitz_agents.beliefs(seen, champion, rules=rules).hands(players - 1)
        guesses = [blitz_env.hand_value(hand) for hand in rng.choice(hands, 50, p=chances).tolist()]
        surprise = -np.log(max(chances[(hands == truth).all(1)].sum(), 1e-9))
        error = np.mean(guesses) - blitz_env.hand_value(truth.tolist())
        figures.append((surprise, -chances @ np.log(chances), error))
    surprise, entropy, error = np.transpose(figures)
    return (
        f"| {players} | `{view}` | {mean_of(surprise)} | {entropy.mean():.2f} | {mean_of(error)} |"
    )


def beliefs() -> None:
    print("| players | view | surprise | entropy | error in the hand's value |")
    for players, view in ((2, "history"), (2, "cards"), (4, "history"), (4, "cards")):
        print(calibration(players, view), flush=True)


def player() -> None:
    agent, batch = blitz_agents.LookAhead("champion-v1"), BatchEnv(1, view="history", seed=0)
    step, seconds = batch.reset(), list[float]()
    while len(seconds) <= TIMED_MOVES:
        start, seat = time.perf_counter(), step.seat[0]
        mover = blitz_agents.load("champion-v1") if seat else agent
        step = batch.step(mover.act(step.observation, step.action_mask))
        seconds += [] if seat else [time.perf_counter() - start]
    print(f"{np.mean(seconds[1:]):.2f} seconds a move", flush=True)
    gain, (low, high) = mean_gain(respond(agent._simulator, regularised, MATCHES, FRESH_SEED))
    print(f"It wins {0.5 + gain:.1%} ({0.5 + low:.1%}–{0.5 + high:.1%}) against champion-v1")


def tiny() -> None:
    print("| agent | exploitability | with look-ahead |")
    rules = Rules.named("tiny")
    quiet: dict[str, Any] = {"curve_points": 1, "curve_matches": 100, "eval_matches": 0}
    for algo in LEARNERS:
        with tempfile.TemporaryDirectory() as out:
            blitz_train.train(algo, rules=rules, episode="round", steps=100_000, out=out, **quiet)
            agent = blitz_agents.load(out)
        before, after = map(blitz_agents.exploitability, (agent, blitz_agents.LookAhead(agent)))
        print(f"| `{algo}` | {before.value:.4f} | {after.value:.4f} |", flush=True)


if __name__ == "__main__":
    {"beliefs": beliefs, "player": player, "tiny": tiny}[sys.argv[1]]()
