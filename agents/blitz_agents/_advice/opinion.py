"""How likely an agent is to make each move."""

from collections.abc import Sequence

import numpy as np

from blitz_env.internal import GameSet, ask, find_view, is_scored
from blitz_env.internal.engine import ACTIONS

from .._players.agent import Agent
from .._players.search import Search

ASKINGS = 50  # of an agent that does not state its probabilities
SEARCHES = 5  # of `search`, whose every answer takes milliseconds


def opinion(agent: Agent, position: GameSet) -> np.ndarray:
    """The chance of each card action in a set of one game, where the agent's memory moves on."""
    view, remembers = find_view(agent.observes), hasattr(agent, "initial_state")
    if hasattr(agent, "probabilities") and view.actions.count == ACTIONS and not remembers:
        return agent.probabilities(*position.observe(position.rows, position.turns(), view))[0]
    askings = SEARCHES if isinstance(agent, Search) else ASKINGS
    copies = position.clone([0] * askings)
    actions = ask(agent, copies, copies.rows)
    position.memories = copies.memories.take(position.rows)
    return np.bincount(actions, minlength=ACTIONS) / askings


class Onlooker:
    """An agent that looks over the players' shoulders, at a match that may still be growing."""

    def __init__(self, agent: Agent, positions: Sequence[GameSet]) -> None:
        self._agent, self._positions = agent, positions
        self._opinions: dict[int, np.ndarray] = {}  # kept, so that asking twice gives one answer
        self._memories = positions[0].clone().memories
        self._followed: dict[int | None, int] = {}  # by seat: the step that its memory has reached

    def opinion(self, step: int) -> np.ndarray:
        if step not in self._opinions:
            seat = self._to_act(step)
            # An agent with memory must first see this seat's earlier decisions, once and in order.
            first = self._followed.get(seat, 0) if hasattr(self._agent, "initial_state") else step
            for each in range(first, step + 1):
                if self._to_act(each) == seat:
                    self._consider(each)
                    self._followed[seat] = each + 1
        return self._opinions[step]

    def _to_act(self, step: int) -> int | None:
        game = self._positions[step].games[0]
        return None if is_scored(game) else int(game["turn"])

    def _consider(self, step: int) -> None:
        position = self._positions[step].clone()
        position.memories = self._memories
        self._opinions[step] = opinion(self._agent, position)
        self._memories = position.memories
