"""What an agent is: to its user, and to the rest of Blitz."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from blitz_common import InputError, InputTypeError, PathLike, derive_seed
from blitz_env import Rules
from blitz_env.internal import CARDS, GameSet, View, decisions_in
from blitz_env.internal.engine import SLOTS

from .._kernels import choosing

if TYPE_CHECKING:
    from .policy import Policy


class Agent(ABC):
    """Any object with `act` serves as an agent. This class adds the conveniences.

    One that remembers also has `initial_state()`: a NumPy array, one seat's memory at the start of
    a match. Its `act` takes a state for each observation too, and returns `(actions, states)`.
    """

    observes = "cards"  # the view that `act` takes, with that view's masks and actions

    @property
    def name(self) -> str:
        """What results call this agent."""
        return str(getattr(self, "_name", type(self).__name__))

    @name.setter
    def name(self, name: str) -> None:
        self._name = name

    @abstractmethod
    def act(self, observations: ArrayLike, masks: ArrayLike, state: Any = None) -> Any:
        """Legal actions (N,) for observations (N, D) and masks (N, actions)."""

    def reseed(self, seed: int) -> None:  # noqa: B027
        """Restart this agent's random numbers, if it uses any."""

    def __call__(self, observation: Mapping[str, ArrayLike], state: Any = None) -> Any:
        """The action for one PettingZoo observation; with a state, `(action, next state)`."""
        if not isinstance(observation, Mapping):
            raise InputTypeError("Expected a PettingZoo observation, a dict. For arrays, call act.")
        row, mask = (np.asarray(observation[key])[None] for key in ("observation", "action_mask"))
        if not mask.any():
            raise InputError("This seat is not to act: its action mask is empty")
        if state is None:
            return int(self.act(row, mask)[0])
        actions, states = self.act(row, mask, np.array(state)[None])
        return int(actions[0]), states[0]

    def __repr__(self) -> str:
        return f"<Blitz agent {self.name}>"


class Player(Agent):
    """The one interface that Blitz relies on. `load` adapts anything else to it.

    A player implements `weigh`, `choose` or both, in the view that it `reads`, and trusts their
    input. Games reach them through `moves`, and a user's arrays, once checked,
    through `act` and `probabilities`. `state` is None unless the player remembers.
    """

    reads: View = CARDS
    rules: Rules | None = None  # the game that it was made for, if there is one
    in_force = Rules()  # the game that it has been told to play
    deterministic: bool | None = True  # None for a user's object that does not say
    states_chances = True  # whether it can `weigh`
    thinks = False  # whether a move takes it milliseconds or more
    masked = True  # or else it may choose an illegal move, which is replaced
    remembers = False
    initial_state: Callable[[], np.ndarray]  # only if it remembers
    concurrent = True  # whether copies of it may play in several threads at once
    digests: Mapping[str, str] = MappingProxyType({})  # of the user's files and code behind it
    source: str | None = None  # the name that makes it again in another process, if it needs one
    built_in: str | None = None  # the full name that it was loaded by, if it is one of Blitz's own
    suffix: str | None = None  # of its file, if it has one to `save`

    def choose(self, observations: np.ndarray, masks: np.ndarray, state: Any) -> tuple[Any, Any]:
        """An action for each row, and the next state."""
        chances, state = self.weigh(observations, masks, state)
        if self.deterministic:
            return chances.argmax(1), state
        actions = np.empty(len(chances), np.int64)
        choosing.sample(chances, self._rng.random(len(chances)), actions)
        return actions, state

    def weigh(self, observations: np.ndarray, masks: np.ndarray, state: Any) -> tuple[Any, Any]:
        """The chance (N, actions) of each action when it samples, and the next state."""
        actions, state = self.choose(observations, masks, state)
        chances = np.zeros(masks.shape)
        chances[np.arange(len(actions)), actions] = 1
        return chances, state

    def chances_as_played(
        self, observations: np.ndarray, masks: np.ndarray, state: Any
    ) -> tuple[Any, Any]:
        """`weigh` if it samples by that, and else one of its moves for certain."""
        weigh = type(self).weigh if self.samples and self.states_chances else Player.weigh
        return weigh(self, observations, masks, state)

    def check(self, observations: np.ndarray, masks: np.ndarray, askings: int) -> None:
        """Refuse a player that does not do as it declares in these positions. Blitz's own do."""

    def save(self, path: PathLike) -> None:
        """Write a file that `load` opens, replacing any file at `path`."""
        raise InputError(f"{self.name} is code, and no file can hold it")

    @property
    def parts(self) -> "list[tuple[float, Player]]":
        """Who plays a match in its name, each with the chance of that."""
        return [(1.0, self)]

    def policy_for(self, players: int) -> "Policy | None":
        """The plain network that plays while so many players are in, if one does."""
        return None

    @property
    def plays_as_its_policies(self) -> bool:
        """Or else it overrules them at times."""
        return True

    def made_for(self, players: int) -> Rules | None:
        """Its own game, as far as a table of this size goes."""
        return self.rules

    @property
    def samples(self) -> bool:
        return self.states_chances if self.deterministic is None else not self.deterministic

    @property
    def can_be_read(self) -> bool:
        """Whether a look-ahead can ask it about any position, and tens of thousands of them."""
        return not (self.remembers or self.thinks)

    def reseed(self, seed: int) -> None:
        self._rng = np.random.default_rng(derive_seed(seed, "moves"))

    def seeded(self, seed: int) -> Self:
        """A copy with random numbers of its own."""
        twin = copy.copy(self)
        twin.reseed(seed)
        return twin

    def for_rules(self, rules: Rules) -> Self:
        """This player, or a copy that plays by these rules."""
        if rules == self.in_force:
            return self
        twin = copy.copy(self)
        twin._follow(rules)
        return twin

    def _follow(self, rules: Rules) -> None:
        self.in_force = rules

    def new_states(self, count: int) -> np.ndarray:
        """The memories of so many seats at the start of a match."""
        return np.repeat(self.initial_state()[None], count, 0)

    def memory_in_round(self, first_discards: np.ndarray) -> np.ndarray | None:
        """Its memory in rounds that it has not followed, which began with these discards."""
        if self.remembers:
            raise InputError(
                f"{self.name} has memory (initial_state), so its moves can depend on the order of "
                "its own draws and on earlier rounds. Exact answers and beliefs need an agent "
                "whose moves depend only on the public history and its present hand."
            )
        return None

    # Playing in Blitz's games

    def moves(self, games: GameSet, rows: np.ndarray) -> np.ndarray:
        """A legal card action for the seat to act in each of these games, which keep its memory."""
        seats = games.turns(rows)
        state = games.memories.recall(rows, seats, self.new_states) if self.remembers else None
        actions, state = self.choose(*games.observe(rows, seats, self.reads), state)
        if self.remembers:
            games.memories.keep(rows, seats, state)
        return self.as_cards(games, rows, actions)

    def as_cards(self, games: GameSet, rows: np.ndarray, actions: np.ndarray) -> np.ndarray:
        """What its choices mean in these games."""
        cards = games.card_actions(rows, actions, self.reads)
        if not self.masked:
            choosing.replace_illegal_moves(games.games, rows, cards)
        return cards

    def by_slot(self, games: GameSet, rows: np.ndarray, chances: np.ndarray) -> np.ndarray:
        """Its chances as (N, 4): of draw, take and knock, or of the discards from the lowest."""
        which, actions = np.divmod(np.flatnonzero(chances), chances.shape[1])
        slots, cards = np.zeros((len(rows), SLOTS)), self.as_cards(games, rows[which], actions)
        choosing.add_by_slot(games.games, rows, which, cards, chances[which, actions], slots)
        return slots

    # Answering a user's arrays

    def act(self, observations: ArrayLike, masks: ArrayLike, state: Any = None) -> Any:
        """Legal actions (N,), in the view that is given. With memory, `(actions, next state)`."""
        asked = decisions_in(self.reads, observations, masks, self.in_force)
        actions, state = self.choose(asked.observations, asked.masks, self._given(state))
        answers = asked.answers[np.arange(len(actions)), actions]
        return (answers, state) if self.remembers else answers

    def probabilities(
        self, observations: ArrayLike, masks: ArrayLike, state: Any = None
    ) -> np.ndarray:
        """The chance of each action when it samples, in the shape of the masks."""
        if not self.states_chances:
            raise InputError(f"{self.name} does not state the probabilities of its moves")
        asked = decisions_in(self.reads, observations, masks, self.in_force)
        chances, _ = self.weigh(asked.observations, asked.masks, self._given(state))
        answered = np.zeros(np.shape(masks))
        np.add.at(answered, (np.arange(len(chances))[:, None], asked.answers), chances)
        return answered * asked.masks.any(1, keepdims=True)

    def _given(self, state: Any) -> np.ndarray | None:
        if self.remembers and state is None:
            raise InputError(f"{self.name} remembers: pass its state, at first initial_state()")
        if state is not None and not self.remembers:
            raise InputError(f"{self.name} has no memory, so it takes no state")
        return None if state is None else np.asarray(state)
