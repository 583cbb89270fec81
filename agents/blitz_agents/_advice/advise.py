"""The moves of a position, ranked by the chance of winning the match."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from blitz_common import InputError, InputTypeError, Z, checked_seed, derive_small_seed, whole
from blitz_env import Position, Rules, action_name
from blitz_env.internal import CARDS, GameSet, find_view

from .._players.champion import NEWEST_CHAMPION
from .._players.load import load
from .._players.own_game import rules_for
from .._players.search import MAX_BUDGET, Advice
from .opinion import opinion
from .play_outs import play_out

BEST_PLAYER = "champion"


@dataclass(frozen=True)
class MoveAdvice(Advice):
    win_chance: float  # of the match, if the champion plays on in every seat
    win_interval: tuple[float, float]  # 95%, for the sampling alone
    probability: float  # that the agent who was asked makes this move


def advise(
    position: Position,
    agent: Any = BEST_PLAYER,
    *,
    rules: Rules | None = None,
    budget: int = 200_000,
    seed: int | None = 0,
) -> list[MoveAdvice]:
    """Every legal move of seat 0, best first, with the probability that `agent` gives it.

    Without `rules`, the house rules are the agent's own. `budget` counts simulated moves.
    """
    if not isinstance(position, Position):
        raise InputTypeError("Expected a Position. blitz_env.describe makes one of an observation.")
    pack: dict[str, Any] = {"pack": position.pack} if position.pack else {}
    rules = rules or rules_for([agent], players=position.players, **pack)
    seen, seed = position.observe(rules), checked_seed(seed)
    if seen["action_mask"].sum() < 2:
        raise InputError("This seat has no choice to make")
    games = GameSet(1, rules, seed=seed)
    games.sample(seen["observation"], CARDS, seed)
    asked = load(agent, games.rules, derive_small_seed(seed, "asked"))
    return rank_moves(games, opinion(asked, games)[0], budget, seed)


def rank_moves(
    position: GameSet, probabilities: np.ndarray, budget: int, seed: int
) -> list[MoveAdvice]:
    """Advice for the seat to act in a set of one game, from that seat's observation alone."""
    budget, view = whole("budget", budget, 1, MAX_BUDGET), find_view("history")
    (observation,), (mask,) = position.observe(position.rows, position.turns(), view)
    actions = np.flatnonzero(mask)
    best = load(NEWEST_CHAMPION, position.rules, derive_small_seed(seed, "play-outs"))
    own_choice = int(opinion(best, position)[0][actions].argmax())
    lost, chances = play_out(observation, view, actions, best, position.rules, budget, seed)
    return [
        MoveAdvice(
            action=int(actions[move]),
            move=action_name(actions[move]),
            lives_lost=float(lost[:, move].mean()),
            interval=_interval(lost[:, move], position.rules.knocker_penalty),
            win_chance=float(chances[:, move].mean()),
            win_interval=_interval(chances[:, move], 1),
            probability=float(probabilities[actions[move]]),
        )
        for move in _ranking(chances, own_choice)
    ]


def _ranking(chances: np.ndarray, own_choice: int) -> list[int]:
    """By the mean, except that chance alone does not put a move above the champion's own."""
    gains = chances - chances[:, [own_choice]]
    better = [gain.mean() > _margin(gain) for gain in gains.T]
    moves = range(len(better))
    return sorted(moves, key=lambda m: (not better[m], m != own_choice, -gains[:, m].mean()))


def _margin(samples: np.ndarray) -> float:
    # Play-outs that all agree may still have missed a rare outcome.
    return float(max(Z * samples.std(ddof=1) / np.sqrt(len(samples)), Z**2 / len(samples)))


def _interval(samples: np.ndarray, most: float) -> tuple[float, float]:
    mean, margin = float(samples.mean()), _margin(samples)
    return max(mean - margin, 0.0), min(mean + margin, float(most))
