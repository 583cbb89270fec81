"""The moves of a position, ranked by the chance of winning the match."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from blitz_common import InputError, Z, checked_seed, derive_seed, derive_small_seed, whole
from blitz_env import Rules, action_name, describe
from blitz_env.internal import HISTORY, GameSet
from blitz_env.internal.engine import DRAW

from .._players.load import load
from .._players.lookahead.beliefs import situation
from .._players.lookahead.model import SOME_SLIPS, Model
from .._players.lookahead.play_outs import Outcomes, Simulator, Trial
from .._players.search import MAX_BUDGET, Advice
from .opinion import opinion, whole_percents
from .reason import Reasons

BEST_PLAYER = "champion"
_WORLDS_AT_ONCE = 256


@dataclass(frozen=True)
class MoveAdvice(Advice):
    win_chance: float  # of the match, if the champion plays on in every seat
    win_interval: tuple[float, float]  # 95%, for the sampling alone
    level: bool  # one of several at the top that the play-outs cannot tell apart
    reason: str  # what it keeps, the chance of improving, and what the opponent probably holds
    probability: float = 0.0  # that the agent who was asked makes this move
    percent: int = 0  # the same, rounded so that a position's moves add up to 100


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
    return with_opinion(rank_moves(games, budget, seed), opinion(asked, games)[0])


@functools.lru_cache(4)  # with the odds that it has measured, and the hands that it has read
def _champions_view(rules: Rules, budget: int) -> Simulator:
    return Simulator(Model(load(BEST_PLAYER, rules), rules, SOME_SLIPS), budget)


def rank_moves(position: GameSet, budget: int, seed: int) -> list[MoveAdvice]:
    """Advice for the seat to act in a set of one game, from that seat's observation alone."""
    simulator = _champions_view(position.rules, whole("budget", budget, 1, MAX_BUDGET))
    (observation,), (mask,) = position.observe(position.rows, position.turns(), HISTORY)
    belief, actions = simulator.belief(observation, seed), np.flatnonzero(mask)
    batches: list[Outcomes] = []
    tried = np.tile(actions, (_WORLDS_AT_ONCE, 1))
    while budget > 0:
        batches += simulator.play_out([Trial(belief, tried, derive_seed(seed, len(batches)))])
        budget -= batches[-1].moves
    chances = np.concatenate([batch.payoffs for batch in batches])
    lost = np.concatenate([batch.lives_lost for batch in batches])
    gaps, stake = chances[:, [chances.mean(0).argmax()]] - chances, simulator.stake(belief)
    level = np.array([gap.mean() <= margin(gap, stake) for gap in gaps.T])
    reasons = Reasons(belief, seed)
    # On a last turn, a move that gives up points for no clear gain is not level with the others.
    points = (
        np.array([reasons.points(each) for each in actions.tolist()]) * level * reasons.last_turn
    )
    level &= (points == points.max()) | (actions == DRAW)
    own = simulator.agents_chances(belief, actions)
    order = np.lexsort([-own, -chances.mean(0), -points])
    return [
        MoveAdvice(
            action=int(actions[move]),
            move=action_name(actions[move]),
            lives_lost=float(lost[:, move].mean()),
            interval=_interval(lost[:, move], position.rules.knocker_penalty),
            win_chance=float(chances[:, move].mean()),
            win_interval=_interval(chances[:, move], 1),
            level=bool(level[move] and level.sum() > 1),
            reason=reasons.of(actions[move]),
        )
        for move in order
    ]


def with_opinion(moves: Sequence[MoveAdvice], probabilities: np.ndarray) -> list[MoveAdvice]:
    """`probabilities` are an agent's, by action."""
    percents = whole_percents(probabilities)
    return [
        replace(move, probability=float(probabilities[move.action]), percent=percents[move.action])
        for move in moves
    ]


def margin(samples: np.ndarray, step: float, errors: float = Z) -> float:
    """Of their mean. Samples that all agree may still have missed a rare one, a `step` away."""
    spread = errors * samples.std(ddof=1) / np.sqrt(len(samples))
    return float(max(spread, step * errors**2 / len(samples)))


def _interval(samples: np.ndarray, most: float) -> tuple[float, float]:
    mean, error = float(samples.mean()), margin(samples, 1)
    return max(mean - error, 0.0), min(mean + error, float(most))
