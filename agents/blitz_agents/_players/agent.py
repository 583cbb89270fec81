"""What an agent is."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from blitz_common import InputError, InputTypeError, check_takes, one_of
from blitz_env import Rules
from blitz_env.internal import VIEWS, find_view, players_of


def check_protocol(name: str, player: Any) -> None:
    """Refuse a user's agent that could not be asked for a move, before any game starts."""
    one_of(f"{name}.observes", getattr(player, "observes", Agent.observes), VIEWS)
    if hasattr(player, "initial_state"):
        check_takes(f"{name}.initial_state", player.initial_state)
        check_takes(f"{name}.act", player.act, "observations", "masks", "state")
    else:
        check_takes(f"{name}.act", player.act, "observations", "masks")


class Agent(ABC):
    """A player. Any object with `act` serves as one; this class adds the conveniences.

    One that remembers also has `initial_state()`: a NumPy array, one seat's memory at the start of
    a match. Its `act` takes a state for each observation too, and returns `(actions, states)`.
    """

    observes = "cards"  # the view that `act` gets, with that view's masks and actions

    @property
    def name(self) -> str:
        """What results call this agent."""
        return str(getattr(self, "_name", type(self).__name__))

    @name.setter
    def name(self, name: str) -> None:
        self._name = name

    @abstractmethod
    def act(self, observations: ArrayLike, masks: ArrayLike) -> Any:
        """Legal actions (N,) for observations (N, D) and masks (N, actions)."""

    def reseed(self, seed: int) -> None:  # noqa: B027
        """Restart this agent's random numbers, if it uses any."""

    def _for_rules(self, rules: Rules) -> "Agent":
        """This agent, or a copy that knows these house rules if it was made for others."""
        return self

    def __call__(self, observation: Mapping[str, ArrayLike], state: Any = None) -> Any:
        """The action for one PettingZoo observation; with memory, `(action, next state)`."""
        if not isinstance(observation, Mapping):
            raise InputTypeError("Expected a PettingZoo observation, a dict. For arrays, call act.")
        row, mask = (np.asarray(observation[key])[None] for key in ("observation", "action_mask"))
        if not mask.any():
            raise InputError("This seat is not to act: its action mask is empty")
        if self.observes != Agent.observes:
            players_of(row.shape[1], find_view(self.observes))  # refuses another view
        if not hasattr(self, "initial_state"):
            return int(self.act(row, mask)[0])
        if state is None:
            raise InputError(f"{self.name} remembers: pass its state, at first initial_state()")
        actions, states = self.act(row, mask, np.array(state)[None])  # type: ignore[call-arg]
        return int(actions[0]), states[0]

    def __repr__(self) -> str:
        return f"<Blitz agent {self.name}>"


class RuleFollower(Agent):
    """An agent that plays by the house rules it has been told, at a table of any size."""

    rules: Rules

    def _for_rules(self, rules: Rules) -> Agent:
        if vars(rules) == vars(self.rules) | {"players": rules.players}:
            return self
        twin = copy.copy(self)
        twin._follow(rules)
        return twin

    def _follow(self, rules: Rules) -> None:
        self.rules = rules


class UserAgent(Agent):
    """A user's own object with `act`."""

    def __init__(self, player: Any) -> None:
        self._player = player
        self.name = getattr(player, "name", type(player).__name__)
        check_protocol(self.name, player)

    @property
    def observes(self) -> str:  # type: ignore[override]
        return str(getattr(self._player, "observes", Agent.observes))

    @property
    def initial_state(self) -> Callable[[], np.ndarray]:
        return self._player.initial_state  # an AttributeError here says that it has no memory

    def act(self, observations: ArrayLike, masks: ArrayLike, state: Any = None) -> Any:
        if hasattr(self, "initial_state"):
            return self._player.act(observations, masks, state)
        return np.asarray(self._player.act(observations, masks))

    def reseed(self, seed: int) -> None:
        if hasattr(self._player, "reseed"):
            self._player.reseed(seed)


class FactoryAgent(UserAgent):
    """What a user's `factory(rules, seed)` returns. Reseeding calls the factory again."""

    def __init__(self, name: str, factory: Callable[..., Any], rules: Rules, seed: int) -> None:
        check_takes(name, factory, "rules", "seed")
        self.name, self._factory, self._rules, self._seed = name, factory, rules, seed
        self._player = self._make(seed)

    def reseed(self, seed: int) -> None:
        if hasattr(self._player, "reseed"):
            self._player.reseed(seed)
        else:
            self._player = self._make(seed)

    def _for_rules(self, rules: Rules) -> Agent:
        same = rules == self._rules
        return self if same else FactoryAgent(self.name, self._factory, rules, self._seed)

    def _make(self, seed: int) -> Any:
        player = self._factory(self._rules, seed)
        if not hasattr(player, "act"):
            raise InputError(f"{self.name} must return an object with `act`, not {player!r}")
        check_protocol(self.name, player)
        return player
