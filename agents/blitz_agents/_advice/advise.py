"""The moves of a position, ranked by the chance of winning the match."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

from blitz_common import InputError, Z, checked_seed, derive_seed, derive_small_seed, whole
from blitz_env import Rules, action_name, describe
from blitz_env.internal import HISTORY, GameSet

from .._players.load import load
from .._players.lookahead.beliefs import situation
from .._players.lookahead.model import SOME_SLIPS, Model
from .._players.lookahead.play_outs import Simulator, Trial
from .._players.search import MAX_BUDGET, Advice
from .opinion import opinion

BEST_PLAYER = "champion"
_WORLDS_AT_ONCE = 256


@dataclass(frozen=True)
class MoveAdvice(Advice):
    win_chance: float  # of the match, if the champion plays on in every seat
    win_interval: tuple[float, float]  # 95%, for the sampling alone
    probability: float  # that the agent who was asked makes this move
    level: bool  # one of several at the top that the play-outs cannot tell apart


def advise(
    position: Any,
    agent: Any = BEST_PLAYER,
    *,
    rules: Rules | None = None,
    budget: int = 200_000,
    seed: int | None = 0,
) -> list[MoveAdvice]:
    """Every legal move of seat 0, best first, with the probability that `agent` gives it.

    `position` is a `Position` or an observation, which in the `history` view tells the most.
    Without `rules`, the house rules are the agent's own. `budget` counts simulated moves.
    """
    (rules, seen), seed = situation(position, agent, rules), checked_seed(seed)
    if describe(seen, rules).to_act != 0:
        raise InputError("This seat has no choice to make")
    games = GameSet(1, rules)
    games.sample(seen, HISTORY, seed)
    asked = load(agent, rules, derive_small_seed(seed, "asked"))
    return rank_moves(games, opinion(asked, games)[0], budget, seed)


@functools.lru_cache(4)  # with the odds that it has measured, and the hands that it has read
def _champions_view(rules: Rules, budget: int) -> Simulator:
    return Simulator(Model(load(BEST_PLAYER, rules), rules, SOME_SLIPS), budget)


def rank_moves(
    position: GameSet, probabilities: np.ndarray, budget: int, seed: int
) -> list[MoveAdvice]:
    """Advice for the seat to act in a set of one game, from that seat's observation alone."""
    simulator = _champions_view(position.rules, whole("budget", budget, 1, MAX_BUDGET))
    (observation,), (mask,) = position.observe(position.rows, position.turns(), HISTORY)
    belief, actions, batches = simulator.belief(observation, seed), np.flatnonzero(mask), []
    tried = np.tile(actions, (_WORLDS_AT_ONCE, 1))
    while budget > 0:
        batches += simulator.play_out([Trial(belief, tried, derive_seed(seed, len(batches)))])
        budget -= batches[-1].moves
    chances = np.concatenate([batch.payoffs for batch in batches])
    lost = np.concatenate([batch.lives_lost for batch in batches])
    # Of moves that did equally well, the champion's own comes first.
    order = np.lexsort([-simulator.agents_chances(belief, actions), -chances.mean(0)])
    gaps, stake = chances[:, order[:1]] - chances, simulator.stake(belief)
    level = np.array([gap.mean() <= margin(gap, stake) for gap in gaps.T])
    return [
        MoveAdvice(
            action=int(actions[move]),
            move=action_name(actions[move]),
            lives_lost=float(lost[:, move].mean()),
            interval=_interval(lost[:, move], position.rules.knocker_penalty),
            win_chance=float(chances[:, move].mean()),
            win_interval=_interval(chances[:, move], 1),
            probability=float(probabilities[actions[move]]),
            level=bool(level[move] and level.sum() > 1),
        )
        for move in order
    ]


def margin(samples: np.ndarray, step: float, errors: float = Z) -> float:
    """Of their mean. Samples that all agree may still have missed a rare one, a `step` away."""
    spread = errors * samples.std(ddof=1) / np.sqrt(len(samples))
    return float(max(spread, step * errors**2 / len(samples)))


def _interval(samples: np.ndarray, most: float) -> tuple[float, float]:
    mean, error = float(samples.mean()), margin(samples, 1)
    return max(mean - error, 0.0), min(mean + error, float(most))
