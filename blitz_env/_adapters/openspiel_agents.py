"""OpenSpiel's policies as Blitz agents."""

from collections import defaultdict
from typing import Any

import numpy as np

from blitz_common import InputError, derive_seed

from .._engine.cards import DECK, HAND, NO_CARD
from .._engine.state import ACTIONS, DRAW, TAKE, TURNS_KEPT
from .._spec.observations import as_masks, as_rows
from .._spec.views import HISTORY
from .openspiel import BlitzGame, BlitzState
from .openspiel_guess import IMPOSSIBLE
from .openspiel_round import CHANCE, Round, Turn, history_of

_SEATS = 2
_AT = HISTORY.layout(_SEATS)
_MOST_CARDS, _MOST_LAPS = 8, 2  # of a game to tabulate
_ROUNDING = 1e-5  # in a sum of probabilities
# A seat's memory: the first discard, the hand it was dealt, the hand it had as its turn began,
# and the card that it drew in each turn of the round.
_FIRST, _DEALT, _HELD, _DRAWN = 0, slice(1, 1 + HAND), slice(1 + HAND, 1 + 2 * HAND), 1 + 2 * HAND


def _game_of(policy: Any, given: Any) -> BlitzGame:
    if not hasattr(policy, "action_probabilities"):
        raise InputError(f"Expected an OpenSpiel policy, not {policy!r}")
    own = getattr(policy, "game", given)  # OpenSpiel's C++ policies have none
    game = own if given is None else given
    if game is None:
        raise InputError("This policy does not say which game it is for. Pass that as game=.")
    for each in (own, game):
        if not isinstance(each, BlitzGame):
            raise InputError(f"Expected the OpenSpiel game python_blitz, not {each!r}")
    if own.rules != game.rules:
        raise InputError(f"The policy is for {own}, not for {game}")
    if game.rules.players != _SEATS:
        raise InputError(f"Only a policy for players={_SEATS} can become an agent")
    return game


class _Sampling:
    observes, deterministic = HISTORY.name, False

    def __init__(self, policy: Any, seed: int, game: Any) -> None:
        self.name, self._game = type(policy).__name__, _game_of(policy, game)
        self.made_for = self._game.rules
        self.reseed(seed)

    def reseed(self, seed: int) -> None:
        self._rng = np.random.default_rng(derive_seed(seed, "openspiel"))

    def _ask(self, policy: Any, state: BlitzState) -> np.ndarray:
        given, chances = policy.action_probabilities(state), np.zeros(ACTIONS)
        for action in state.round.legal:
            chances[action] = given.get(action, 0)
        totals = np.array([chances.sum(), sum(given.values())])
        if not (chances.min() > -_ROUNDING and np.abs(totals - 1).max() < _ROUNDING):
            raise InputError(
                f"{self.name} must give the legal actions {list(state.round.legal)} probabilities "
                f"that add up to 1, and others none. At '{state.information_state_string()}' "
                f"it gives {given}."
            )
        return chances.clip(0)

    def _sample(self, chances: np.ndarray) -> np.ndarray:
        return (chances / self._rng.exponential(size=chances.shape)).argmax(1)


def as_agent(policy: Any, seed: int = 0, *, game: Any = None) -> Any:
    """An agent that asks the policy for each move. It remembers its draws, as OpenSpiel does.

    In the state that the policy gets, the cards that its seat has not seen are a random guess.
    `game` is needed for a policy that has no such attribute, as those of C++ solvers have not.
    """
    return _Recalling(policy, seed, game)


class _Recalling(_Sampling):
    def __init__(self, policy: Any, seed: int, game: Any) -> None:
        super().__init__(policy, seed, game)
        if self._game.max_turns > TURNS_KEPT:
            raise InputError(f"An agent sees {TURNS_KEPT} turns, so max_laps can be at most 31")
        self._policy = policy

    def initial_state(self) -> np.ndarray:
        return np.full(_DRAWN + TURNS_KEPT, NO_CARD, np.int8)

    def act(self, observations: Any, masks: Any, state: Any) -> tuple[np.ndarray, np.ndarray]:
        rows, memories = as_rows(observations, HISTORY), np.array(state)
        legal = as_masks(masks, rows)
        chances = legal.astype(np.float64)
        for row in np.flatnonzero(legal.sum(1) > 1):
            so_far = self._recall(rows[row], memories[row])
            guessed = self._game.guess_state(so_far, so_far.player, self._rng)
            chances[row] = self._ask(self._policy, guessed)
        return self._sample(chances), memories

    def _recall(self, seen: np.ndarray, memory: np.ndarray) -> Round:
        """Bring the memory up to date, and tell the round as this seat knows it."""
        hand, seat = np.flatnonzero(seen[_AT["hand"]]), int(seen[_AT["dealer"]][0])
        events = [each for each in seen[_AT["events"]].reshape(TURNS_KEPT, -1).tolist() if each[1]]
        public = [((who + seat) % _SEATS, move - 1, card - 1) for who, move, card in events]
        if len(hand) == HAND:
            if not seen[_AT["lap"]].any():
                memory[:], memory[_DEALT], memory[_FIRST] = NO_CARD, hand, _first_discard(seen)
            memory[_HELD] = hand
        elif seen[_AT["taken"]].any():
            public.append((seat, TAKE, NO_CARD))
        else:
            (memory[_DRAWN + len(public)],) = np.setdiff1d(hand, memory[_HELD])
            public.append((seat, DRAW, NO_CARD))
        turns = tuple(
            Turn(who, move, drawn, card)
            for (who, move, card), drawn in zip(public, memory[_DRAWN:].tolist(), strict=False)
        )
        # The seat's own hand stands in for the other's, which is yet to be guessed.
        dealt = *memory[_DEALT].tolist() * _SEATS, int(memory[_FIRST])
        return Round(self._game.engine, dealt, turns, player=seat)


def _first_discard(seen: np.ndarray) -> int:
    """Before a seat's first move it is on top still, unless the other has left or taken it."""
    places = seen[_AT["passed"]][DECK:], seen[_AT["known"]][DECK:], seen[_AT["discard_top"]]
    return next(int(cards.argmax()) for cards in places if cards.any())


def tabulate(policy: Any, seed: int = 0, *, game: Any = None) -> Any:
    """An agent without memory that is as exploitable as the policy, and so can be scored exactly.

    It merges the information states that differ only in the order of a seat's own draws, each
    weighted by the chance that the seat's play leads to it. That takes a walk of the whole tree.
    """
    return _Tabulated(policy, seed, game)


class _Tabulated(_Sampling):
    def __init__(self, policy: Any, seed: int, game: Any) -> None:
        super().__init__(policy, seed, game)
        if len(self._game.pack) > _MOST_CARDS or self.made_for.max_laps > _MOST_LAPS:
            raise InputError(
                f"OpenSpiel's tree can be walked for at most {_MOST_CARDS} cards and "
                f"max_laps={_MOST_LAPS}. In a larger game, play the policy with as_agent."
            )
        self._weights: dict[bytes, np.ndarray] = defaultdict(lambda: np.zeros(ACTIONS))
        self._visit(policy, Round(self._game.engine), [1.0] * _SEATS, {})
        self._weights = dict(self._weights)

    def _visit(
        self, policy: Any, so_far: Round, reach: list[float], asked: dict[str, np.ndarray]
    ) -> None:
        seat = so_far.player
        if seat < 0 or so_far.forced:
            for card, _ in so_far.chances() if seat == CHANCE else ():
                self._visit(policy, so_far.after(card), reach, asked)
            return
        if (name := so_far.in_words(range(seat, seat + 1))) not in asked:
            state = self._game.state_after(history_of(so_far.dealt, so_far.turns))
            asked[name] = self._ask(policy, state)
            self._weights[_key(so_far.observation(seat, HISTORY))] += reach[seat] * asked[name]
        for action in so_far.legal:
            after = reach.copy()
            after[seat] *= asked[name][action]
            self._visit(policy, so_far.after(action), after, asked)

    def probabilities(self, observations: Any, masks: Any) -> np.ndarray:
        rows = as_rows(observations, HISTORY)
        chances = as_masks(masks, rows).astype(np.float64)
        for row in np.flatnonzero(chances.sum(1) > 1):
            if (weights := self._weights.get(_key(rows[row]))) is None:
                raise InputError(IMPOSSIBLE)
            if weights.any():  # or the policy never comes here
                chances[row] = weights
        return chances / np.maximum(chances.sum(1, keepdims=True), np.finfo(float).tiny)

    def act(self, observations: Any, masks: Any) -> np.ndarray:
        return self._sample(self.probabilities(observations, masks))


def _key(seen: np.ndarray) -> bytes:
    """Without the tokens, so that the agent plays every round of a match alike."""
    return np.delete(seen, _AT["tokens"]).tobytes()
