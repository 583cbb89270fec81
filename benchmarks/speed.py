"""Decisions a second, beside other card-game environments: python benchmarks/speed.py

Two players make random legal moves on one core, and get an observation and a mask for each.
The peers come from: pip install open_spiel pgx rlcard "pettingzoo[classic]"
"""

import os
import queue
import random
import statistics
import tempfile
import threading
import time
from collections.abc import Callable
from typing import Any
from unittest import mock

import numpy as np

import blitz_agents
import blitz_env

GAMES, ROUNDS, SECONDS = 4096, 7, 1.0
ENDLESS: dict[str, Any] = {"steps": 10**12, "curve_points": 1}

Play = Callable[[], int]  # plays a little, and says how many decisions that was


def blitz_batch(games: int = GAMES, **options: Any) -> Play:
    batch, agent = blitz_env.BatchEnv(games, seed=0, **options), blitz_agents.load("random")
    step = batch.reset()

    def play() -> int:
        nonlocal step
        step = batch.step(agent.act(step.observation, step.action_mask))
        return games

    return play


def self_play(settings: dict[str, Any]) -> Play:
    """A run that goes on to its next report whenever it is played, checkpoints included."""
    import blitz_train

    folder, turns = tempfile.TemporaryDirectory(), threading.Semaphore(0)
    reports, report = queue.Queue[int](), blitz_train.Run.report

    def report_and_wait(run: Any, steps: int, *rest: Any, **metrics: Any) -> None:
        report(run, steps, *rest, **metrics)
        reports.put(steps)
        turns.acquire()

    def train() -> None:
        try:
            # The first release has no `progress` to call.
            with mock.patch.object(blitz_train.Run, "report", report_and_wait):
                blitz_train.train(out=folder.name, **settings | ENDLESS)
        finally:
            reports.put(-1)

    def next_report() -> int:
        if (steps := reports.get()) < 0:
            raise SystemExit("The run has ended")
        return steps

    threading.Thread(target=train, daemon=True).start()
    done = next_report()

    def play() -> int:
        nonlocal done
        turns.release()
        before, done = done, next_report()
        return done - before

    return play


def turn_taking(env: Any) -> Play:
    env.reset(seed=0)

    def play() -> int:
        env.reset()
        decisions = 0
        for _ in env.agent_iter():
            seen, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                env.step(None)
            else:
                env.step(random.choice(seen["action_mask"].nonzero()[0].tolist()))
                decisions += 1
        return decisions

    return play


def pettingzoo_leduc() -> Play:
    import pettingzoo

    return turn_taking(pettingzoo.make("aec", "classic/leduc_holdem-v4"))


def open_spiel_leduc(weighs_chance: bool) -> Play:
    """Its examples weigh the chance outcomes with NumPy. In Leduc that can be skipped."""
    import pyspiel

    game = pyspiel.load_game("leduc_poker")

    def play() -> int:
        state, decisions = game.new_initial_state(), 0
        while not state.is_terminal():
            if not state.is_chance_node():
                state.observation_tensor()
                state.legal_actions_mask()
                decisions += 1
            elif weighs_chance:
                cards, chances = zip(*state.chance_outcomes(), strict=True)
                state.apply_action(np.random.choice(cards, p=chances))
                continue
            state.apply_action(random.choice(state.legal_actions()))
        return decisions

    return play


def rlcard_leduc() -> Play:
    import rlcard

    env = rlcard.make("leduc-holdem", config={"seed": 0})

    def play() -> int:
        (state, _), decisions = env.reset(), 0
        while not env.is_over():
            state, _ = env.step(random.choice(list(state["legal_actions"])))
            decisions += 1
        return decisions

    return play


def pgx_leduc(games: int = GAMES) -> Play:
    import jax
    import pgx
    from pgx.experimental import act_randomly, auto_reset

    env = pgx.make("leduc_holdem")
    step = jax.vmap(auto_reset(env.step, env.init))

    @jax.jit
    def advance(state: Any, key: Any) -> Any:
        key, choosing, dealing = jax.random.split(key, 3)
        actions = act_randomly(choosing, state.legal_action_mask)
        return step(state, actions, jax.random.split(dealing, games)), key

    key = jax.random.PRNGKey(0)
    carried = jax.vmap(env.init)(jax.random.split(key, games)), key

    def play() -> int:
        nonlocal carried
        carried = jax.block_until_ready(advance(*carried))
        return games

    return play


def rate(play: Play, seconds: float = SECONDS) -> float:
    decisions, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < seconds:
        decisions += play()
    return decisions / elapsed


def main() -> None:
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    plays = {
        "BatchEnv": blitz_batch(),
        "BatchEnv, copy=False": blitz_batch(copy=False),
        "env()": turn_taking(blitz_env.env()),
        "OpenSpiel": open_spiel_leduc(weighs_chance=True),
        "OpenSpiel, tight loop": open_spiel_leduc(weighs_chance=False),
        "Pgx": pgx_leduc(),
        "PettingZoo": pettingzoo_leduc(),
        "RLCard": rlcard_leduc(),
    }
    for play in plays.values():
        rate(play, 0.2)
    # They take turns, so that a change in the machine's load falls on all alike.
    measured = np.array([[rate(play) for play in plays.values()] for _ in range(ROUNDS)])
    rates = dict(zip(plays, measured.T, strict=True))
    for name, each in rates.items():
        print(f"{name:22}{statistics.median(each):14,.0f} decisions a second")
    for ours, peer in (
        ("BatchEnv", "OpenSpiel"),
        ("BatchEnv", "OpenSpiel, tight loop"),
        ("BatchEnv", "Pgx"),
        ("env()", "PettingZoo"),
        ("env()", "RLCard"),
    ):
        ratios = rates[ours] / rates[peer]
        print(f"{ours} / {peer}: {np.median(ratios):.1f}× ({min(ratios):.1f} to {max(ratios):.1f})")


if __name__ == "__main__":
    main()
