"""Agents at a table: who sits where, and those that face the caller."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

import numpy as np

from blitz_common import InputError, derive_small_seed, whole

from .._engine.state import Phase
from .._spec.rules import Rules
from .game_set import GameSet, Watcher
from .values import Snapshot

_OVER = int(Phase.OVER)


class Mover(Protocol):
    """All that the game knows of an agent."""

    @property
    def name(self) -> str: ...

    @property
    def digests(self) -> Mapping[str, str]: ...

    def reseed(self, seed: int) -> None: ...

    def moves(self, games: GameSet, rows: np.ndarray) -> np.ndarray: ...


class Seating:
    """An agent in each seat, or None where the caller plays. One agent may have several seats."""

    def __init__(self, seated: Sequence[Mover | None]) -> None:
        self.seated = list(seated)
        self.agents = list({id(each): each for each in seated if each is not None}.values())
        self._agent_in = np.array([[*self.agents, None].index(each) for each in seated])

    def moves(self, games: GameSet, rows: np.ndarray) -> np.ndarray:
        """Card actions, for games in which an agent is to act."""
        if len(self.agents) == 1:
            return self.agents[0].moves(games, rows)
        actions, acting = np.empty_like(rows), self._agent_in[games.turns(rows)]
        for index, agent in enumerate(self.agents):
            if len(own := np.flatnonzero(acting == index)):
                actions[own] = agent.moves(games, rows[own])
        return actions


class Opponents(Seating):
    """As a user names them: one for all the seats after 0, a list for those, or a dict for any."""

    def __init__(self, given: Any, rules: Rules, seed: int, load: Callable[..., Mover]) -> None:
        seated: list[Mover | None] = [None] * rules.players
        self.given, self._given_in = given, {}
        for index, (agent, seats) in enumerate(seat_groups(given, rules.players)):
            loaded = load(agent, rules, derive_small_seed(seed, "opponent", index))
            for seat in seats:
                seated[seat], self._given_in[seat] = loaded, agent
        super().__init__(seated)

    def replace(self, earlier: "Opponents", games: GameSet) -> None:
        """Sit down at these games. An object that keeps its seat keeps its memory."""
        staying = [
            seat
            for seat, agent in earlier._given_in.items()
            if self._given_in.get(seat) is agent and not isinstance(agent, str | os.PathLike)
        ]
        games.seat(self.seated, staying)

    def restore(self, snapshot: Snapshot, games: GameSet) -> "Opponents":
        """Restore the games, and say who plays on: memories bring their own agents back."""
        games.restore(snapshot)
        playing = snapshot._extras["opponents"] if snapshot._memories else self
        games.seat(playing.seated, staying=range(games.rules.players))
        return playing

    def reseed(self, seed: int) -> None:
        for index, agent in enumerate(self.agents):
            agent.reseed(derive_small_seed(seed, "opponent", index))

    def play_on(self, games: GameSet, rows: np.ndarray, watch: Watcher | None = None) -> None:
        """Play until the caller is to act, or the episode is over for all of the caller's seats."""
        turn, phase = games.games["turn"], games.games["phase"]
        seated = self._agent_in < len(self.agents)
        lives, callers = games.games["seats"]["lives"], np.flatnonzero(~seated)
        try:
            while len(rows := rows[seated[turn[rows]] & (phase[rows] != _OVER)]):
                if len(rows := rows[lives[rows[:, None], callers].any(1)]):
                    games.play(rows, self.moves(games, rows), watch)
        except BaseException:
            games.halt()  # or the caller's next action would be an opponent's
            raise


def seat_groups(given: Any, players: int) -> list[tuple[Any, list[int]]]:
    """Each agent, with the seats that it plays."""
    if isinstance(given, Mapping):
        # JSON turns a key into text.
        keys = {key: int(key) if isinstance(key, str) and key.isdecimal() else key for key in given}
        seats = {
            whole("An opponent's seat", seat, 0, players - 1): key for key, seat in keys.items()
        }
        if len(seats) == players:
            raise InputError("Opponents fill every seat. Leave at least one for a learner.")
        return [(given[seats[seat]], [seat]) for seat in sorted(seats)]
    if not isinstance(given, list | tuple):
        return [(given, list(range(1, players)))]
    if len(given) != players - 1:
        raise InputError(
            f"A table of {players} needs one opponent or a list of {players - 1}, "
            f"not a list of {len(given)}"
        )
    return [(agent, [seat]) for seat, agent in enumerate(given, 1)]
