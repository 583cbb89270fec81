"""The agents in the other seats of a one-seat environment."""

import importlib
from typing import Any

import numpy as np

from ._checks import IllegalActionError
from ._games import GameSet
from ._rules import Options, Rules
from ._seeds import derive_small_seed

_AGENTS_OPTIONS = Options(view="cards", illegal="raise")


def _load(spec: Any, rules: Rules, seed: int) -> Any:
    # The one place where the game reaches for the agents, and only when given a name.
    if hasattr(spec, "act"):
        return spec._under(rules) if hasattr(spec, "_under") else spec
    return importlib.import_module("blitz_agents").load(spec, rules, seed=seed)


def ask(agent: Any, games: GameSet, rows: np.ndarray) -> np.ndarray:
    """An agent's moves for the seats to act in these games, checked."""
    actions = agent.act(*games.observe(rows, games.turns(rows), "cards"))
    try:
        return games.vet(rows, actions, _AGENTS_OPTIONS)[0]
    except IllegalActionError as error:
        name = getattr(agent, "name", type(agent).__name__)
        raise IllegalActionError(f"The agent {name} broke the rules. {error}") from None


class Opponents:
    """One agent for all the other seats, or one for each, clockwise from seat 0."""

    def __init__(self, given: Any, rules: Rules, seed: int) -> None:
        self.given, self._rules = given, rules
        listed = isinstance(given, list | tuple)
        self._specs = list(given) if listed else [given]
        if listed and len(given) != rules.players - 1:
            raise ValueError(
                f"A table of {rules.players} needs one opponent or a list of "
                f"{rules.players - 1}, not a list of {len(given)}"
            )
        self._agents = [
            _load(spec, rules, derive_small_seed(seed, "opponent", index))
            for index, spec in enumerate(self._specs)
        ]

    def reseed(self, seed: int) -> None:
        for index, agent in enumerate(self._agents):
            own_seed = derive_small_seed(seed, "opponent", index)
            if hasattr(agent, "reseed"):
                agent.reseed(own_seed)
            else:
                self._agents[index] = _load(self._specs[index], self._rules, own_seed)

    def moves(self, games: GameSet, rows: np.ndarray) -> np.ndarray:
        if len(self._agents) == 1:
            return ask(self._agents[0], games, rows)
        actions, seats = np.empty_like(rows), games.turns(rows)
        for seat in np.unique(seats):
            actions[seats == seat] = ask(self._agents[seat - 1], games, rows[seats == seat])
        return actions
