"""Agents at a table: asking one for its moves, and seating those that face the caller."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from blitz_common import IllegalActionError, InputError, derive_small_seed, whole

from .._engine.state import Phase
from .._spec.rules import Rules
from .._spec.views import find_view
from .game_set import GameSet, Watcher
from .values import Snapshot

_CALLER, _OVER = -1, int(Phase.OVER)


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
    """Agents by seat: one for all the seats after 0, a list for those, or a dict for any."""

    def __init__(self, given: Any, rules: Rules, seed: int, load: Callable[..., Any]) -> None:
        self.given, groups = given, _seat_groups(given, rules.players)
        self.agents = [
            load(agent, rules, derive_small_seed(seed, "opponent", index))
            for index, (agent, _) in enumerate(groups)
        ]
        self._objects = {
            seat: agent for agent, seats in groups for seat in seats if hasattr(agent, "act")
        }
        self._agent_in = np.full(rules.players, _CALLER)
        for index, (_, seats) in enumerate(groups):
            self._agent_in[seats] = index

    @property
    def names(self) -> list[str | None]:
        """By seat, with None for the caller's seats."""
        return [None if at == _CALLER else str(self.agents[at].name) for at in self._agent_in]

    def replace(self, earlier: "Opponents", games: GameSet) -> None:
        """Sit down at these games. An agent that keeps its seat keeps its memory."""
        before = earlier._objects
        games.seat(
            self.names, [seat for seat, agent in before.items() if self._objects.get(seat) is agent]
        )

    def restore(self, snapshot: Snapshot, games: GameSet) -> "Opponents":
        """Restore the games, and say who plays on: memories bring their own agents back."""
        games.restore(snapshot)
        seated = snapshot._extras["opponents"] if snapshot._memories else self
        games.seat(seated.names, staying=range(games.rules.players))
        return seated

    def reseed(self, seed: int) -> None:
        for index, agent in enumerate(self.agents):
            agent.reseed(derive_small_seed(seed, "opponent", index))

    def moves(self, games: GameSet, rows: np.ndarray) -> np.ndarray:
        if len(self.agents) == 1:
            return ask(self.agents[0], games, rows)
        actions, acting = np.empty_like(rows), self._agent_in[games.turns(rows)]
        for index in np.unique(acting):
            actions[acting == index] = ask(self.agents[index], games, rows[acting == index])
        return actions

    def play_on(self, games: GameSet, rows: np.ndarray, watch: Watcher | None = None) -> None:
        """Play until the caller is to act, or the episode is over for all of the caller's seats."""
        turn, phase, seated = games.games["turn"], games.games["phase"], self._agent_in != _CALLER
        lives, callers = games.games["seats"]["lives"], np.flatnonzero(~seated)
        try:
            while len(rows := rows[seated[turn[rows]] & (phase[rows] != _OVER)]):
                if len(rows := rows[lives[rows[:, None], callers].any(1)]):
                    games.play(rows, self.moves(games, rows), watch)
        except BaseException:
            games.halt()  # or the caller's next action would be an opponent's
            raise


def _seat_groups(given: Any, players: int) -> list[tuple[Any, list[int]]]:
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
