"""Agents at a table: asking one for its moves, and seating those that face seat 0."""

import importlib
from typing import Any

import numpy as np

from blitz_common import IllegalActionError, InputError, derive_small_seed

from .._spec.rules import Rules
from .._spec.views import find_view
from .game_set import GameSet


def ask(agent: Any, games: GameSet, rows: np.ndarray) -> np.ndarray:
    """A loaded agent's moves for the seats to act in these games, checked, as card actions."""
    view, seats = find_view(agent.observes), games.turns(rows)
    seen = games.observe(rows, seats, view)
    if hasattr(agent, "initial_state"):
        initial = _initial_state(agent)
        answer = agent.act(*seen, games.memories.recall(rows, seats, initial))
        actions, states = _split_answer(agent, answer, (len(rows), *initial.shape), initial.dtype)
        games.memories.keep(rows, seats, states)
    else:
        actions = agent.act(*seen)
    try:
        return games.vet(rows, actions, view, strict=True)[0]
    except IllegalActionError as error:
        raise IllegalActionError(f"The agent {agent.name} broke the rules. {error}") from None


def _initial_state(agent: Any) -> np.ndarray:
    state = agent.initial_state()
    if not isinstance(state, np.ndarray | np.generic) or state.dtype.kind not in "biuf":
        raise InputError(f"{agent.name}.initial_state must return a NumPy array of numbers")
    return np.asarray(state)


def _split_answer(
    agent: Any, answer: Any, shape: tuple[int, ...], dtype: np.dtype
) -> tuple[Any, np.ndarray]:
    if not isinstance(answer, tuple) or len(answer) != 2:
        raise InputError(f"{agent.name} has initial_state, so its act must return (actions, state)")
    states = np.asarray(answer[1])
    if states.shape != shape or not np.can_cast(states.dtype, dtype, "same_kind"):
        raise InputError(
            f"{agent.name}.act returned a state of {states.dtype} and shape {states.shape}. It "
            f"must have a row like initial_state for each observation: {dtype} and shape {shape}."
        )
    return answer[0], states.astype(dtype, copy=False)


class Opponents:
    """One agent for all the seats after 0, or one for each, clockwise."""

    def __init__(self, given: Any, rules: Rules, seed: int) -> None:
        self.given, listed = given, isinstance(given, list | tuple)
        if listed and len(given) != rules.players - 1:
            raise InputError(
                f"A table of {rules.players} needs one opponent or a list of "
                f"{rules.players - 1}, not a list of {len(given)}"
            )
        # The one place where the game reaches up for the agents.
        load = importlib.import_module("blitz_agents").load
        self.agents = [
            load(agent, rules, derive_small_seed(seed, "opponent", index))
            for index, agent in enumerate(given if listed else [given])
        ]

    def reseed(self, seed: int) -> None:
        for index, agent in enumerate(self.agents):
            agent.reseed(derive_small_seed(seed, "opponent", index))

    def moves(self, games: GameSet, rows: np.ndarray) -> np.ndarray:
        if len(self.agents) == 1:
            return ask(self.agents[0], games, rows)
        actions, seats = np.empty_like(rows), games.turns(rows)
        for seat in np.unique(seats):
            actions[seats == seat] = ask(self.agents[seat - 1], games, rows[seats == seat])
        return actions
