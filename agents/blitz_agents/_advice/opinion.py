"""How likely an agent is to make each move."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from blitz_env.internal import GameSet, is_scored
from blitz_env.internal.engine import ACTIONS

from .._players.agent import Player

_ASKINGS, _FEW_ASKINGS = 50, 5  # of an agent that does not state its chances


def opinion(agent: Player, position: GameSet, state: Any = None) -> tuple[np.ndarray, Any]:
    """The chance of each card action in a set of one game, and the agent's memory after it."""
    if agent.remembers and state is None:
        state = agent.new_states(1)
    askings = _FEW_ASKINGS if agent.thinks else _ASKINGS
    rows = position.rows.repeat(1 if agent.states_chances else askings)
    seen = position.observe(rows, position.turns(rows), agent.reads)
    states = None if state is None else state[rows]
    if agent.states_chances:
        (weights,), states = agent.weigh(*seen, states)
        actions = np.arange(len(weights))[weights > 0]
        weights = weights[actions]
    else:
        actions, states = agent.choose(*seen, states)
        weights = np.full(len(rows), 1.0)
    cards = agent.as_cards(position, np.zeros_like(actions), actions)
    return np.bincount(cards, weights, ACTIONS) / len(rows), None if state is None else states[:1]


def whole_percents(chances: np.ndarray) -> list[int]:
    """They add up to 100, since only those with the largest remainders are rounded up."""
    remainders, percents = np.modf(100 * chances)
    percents[np.argsort(-remainders, kind="stable")[: round(remainders.sum())]] += 1
    return percents.astype(int).tolist()


class Onlooker:
    """An agent that looks over the players' shoulders, at a match that may still be growing."""

    def __init__(self, agent: Player, positions: Sequence[GameSet]) -> None:
        self._agent, self._positions = agent, positions
        self._opinions: dict[int, np.ndarray] = {}  # kept, so that asking twice gives one answer
        self._followed: dict[int | None, tuple[int, Any]] = {}  # by seat: a step, and its memory

    def opinion(self, step: int) -> np.ndarray:
        if step not in self._opinions:
            # An agent with memory must first see this seat's earlier decisions, once and in order.
            seat = self._to_act(step)
            reached, state = self._followed.get(seat, (0, None))
            for each in range(reached if self._agent.remembers else step, step + 1):
                if self._to_act(each) == seat:
                    self._opinions[each], state = opinion(self._agent, self._positions[each], state)
                    self._followed[seat] = each + 1, state
        return self._opinions[step]

    def _to_act(self, step: int) -> int | None:
        game = self._positions[step].games[0]
        return None if is_scored(game) else int(game["turn"])
