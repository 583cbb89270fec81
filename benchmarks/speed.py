"""Decisions a second, beside other card-game environments: python benchmarks/speed.py

Two players make random legal moves on one core, and get an observation and a mask for each.
The peers come from: pip install open_spiel pgx rlcard "pettingzoo[classic]"
"""

import os
import random
import statistics
import time
from collections.abc import Callable
from typing import Any

import numba
import numpy as np

import blitz_env

GAMES, ROUNDS, SECONDS = 1024, 7, 0.5
PEERS_GAMES = 4096  # Pgx is faster with more

Play = Callable[[], int]  # plays a little, and says how many decisions that was


@numba.njit
def _pick_at_random(masks: np.ndarray, shares: np.ndarray, actions: np.ndarray) -> None:
    for row in range(len(masks)):
        skips, passed, actions[row] = int(shares[row] * masks[row].sum()), 0, 0
        for legal in masks[row]:
            passed += legal
            actions[row] += passed <= skips


class Batch:
    """A `Play` that also adds up the time inside `step`."""

    def __init__(self, games: int = GAMES, **options: Any) -> None:
        self._batch = blitz_env.BatchEnv(games, seed=0, **options)
        self._step, self._actions = self._batch.reset(), np.empty(games, np.int64)
        self._rng, self.stepping, self.decisions = np.random.default_rng(0), 0.0, 0

    def __call__(self) -> int:
        games = len(self._actions)
        _pick_at_random(self._step.action_mask, self._rng.random(games), self._actions)
        start = time.perf_counter()
        self._step = self._batch.step(self._actions)
        self.stepping += time.perf_counter() - start
        self.decisions += games
        return games

    def rate_in_step(self) -> float:
        """Since it was last asked."""
        found, self.stepping, self.decisions = self.decisions / self.stepping, 0.0, 0
        return found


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


def pgx_leduc(games: int = PEERS_GAMES) -> Play:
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
    batches = {view: Batch(view=view) for view in ("compact", "cards")}
    plays: dict[str, Play] = batches | {
        "env()": turn_taking(blitz_env.env()),
        "OpenSpiel": open_spiel_leduc(weighs_chance=False),
        "OpenSpiel, weighing": open_spiel_leduc(weighs_chance=True),
        "Pgx": pgx_leduc(),
        "PettingZoo": pettingzoo_leduc(),
        "RLCard": rlcard_leduc(),
    }

    def one_round() -> dict[str, float]:
        """They take turns, so that a change in the machine's load falls on all alike."""
        whole = {name: rate(play) for name, play in plays.items()}
        return whole | {f"{view}, in step": each.rate_in_step() for view, each in batches.items()}

    _compiling, *rounds = (one_round() for _ in range(1 + ROUNDS))
    rates = {name: np.array([each[name] for each in rounds]) for name in rounds[0]}
    for name, each in rates.items():
        print(f"{name:22}{statistics.median(each):14,.0f} decisions a second")
    batched = (name for name in rates if name.startswith(tuple(batches)))
    pairs = [(ours, peer) for ours in batched for peer in ("OpenSpiel", "Pgx")]
    for ours, peer in (*pairs, ("env()", "PettingZoo"), ("env()", "RLCard")):
        ratios = rates[ours] / rates[peer]
        print(f"{ours} / {peer}: {np.median(ratios):.1f}× ({min(ratios):.1f} to {max(ratios):.1f})")


if __name__ == "__main__":
    main()
