"""A round as OpenSpiel walks it: a value that never changes, in which chance picks every card."""

import functools
from collections.abc import Sequence
from math import comb
from typing import Any, NamedTuple

import numpy as np
import pyspiel

from blitz_common import IllegalActionError

from .._engine.cards import HAND, NO_CARD
from .._engine.kernels import ROUND_ENDED
from .._engine.state import DRAW, FIRST_DISCARD, Phase
from .._game.one_game import OneGame
from .._game.rig import Rig
from .._spec.cards import MOVE_NAMES, card_name
from .._spec.options import Options
from .._spec.rules import Rules, pack_cards
from .._spec.views import CARDS, View

CHANCE, TERMINAL = int(pyspiel.PlayerId.CHANCE), int(pyspiel.PlayerId.TERMINAL)


class Turn(NamedTuple):
    seat: int
    move: int
    drawn: int = NO_CARD
    discarded: int = NO_CARD


def history_of(dealt: Sequence[int], turns: Sequence[Turn]) -> list[int]:
    """OpenSpiel's actions, chance's among them."""
    actions = list(dealt)
    for turn in turns:
        actions.append(turn.move)
        if turn.drawn != NO_CARD:
            actions.append(turn.drawn)
        if turn.discarded != NO_CARD:
            actions.append(FIRST_DISCARD + turn.discarded)
    return actions


Standing = tuple[bytes, int, tuple[int, ...]]  # a round's record, player and legal actions


class Engine:
    """One engine game, which takes up any round's record: far cheaper than a clone for each."""

    def __init__(self, rules: Rules) -> None:
        self.rules, self.pack = rules, pack_cards(rules.pack)
        self._set = OneGame(rules, Options.of("round"), seed=0)

    def __reduce__(self) -> tuple[Any, ...]:
        return Engine, (self.rules,)

    def deal(self, dealt: tuple[int, ...]) -> Standing:
        players = self.rules.players
        deck = [dealt[HAND * seat + index] for index in range(HAND) for seat in range(players)]
        with self._set.lock:
            self._set.start(0, Rig((*deck, dealt[-1]), players - 1))
            over = self._set.games["phase"][0] == Phase.OVER
            return self._standing(ROUND_ENDED if over else self._set.turns().item())

    def play(self, record: bytes, action: int) -> Standing:
        with self._set.lock:
            self._set.take_up(record)
            return self._standing(self._set.play_one(action))

    def draw(self, record: bytes, card: int) -> Standing:
        with self._set.lock:
            others = [other for other in self.stock(record) if other != card]
            self._set.take_up(record)
            self._set.restack([card, *others])
            return self._standing(self._set.play_one(DRAW))

    def _standing(self, seat: int) -> Standing:
        if seat == ROUND_ENDED:
            return self._set.games.tobytes(), TERMINAL, ()
        legal = self._set.observe_one(seat)[1].nonzero()[0].tolist()
        return self._set.games.tobytes(), seat, tuple(legal)

    def stock(self, record: bytes) -> list[int]:
        with self._set.lock:
            self._set.take_up(record)
            game = self._set.games[0]
            return game["stock"][: game["stock_size"]].tolist()

    def rewards(self, record: bytes) -> list[float]:
        with self._set.lock:
            self._set.take_up(record)
            return self._set.pay_one()[1]

    def observe(self, record: bytes, seat: int, view: View) -> np.ndarray:
        with self._set.lock:
            self._set.take_up(record)
            return self._set.observe(self._set.rows, np.array([seat]), view)[0][0]


class Round(NamedTuple):
    """A round so far. It never changes, so that clones of a state can share it."""

    engine: Engine
    dealt: tuple[int, ...] = ()  # each seat's hand from its lowest card up, then the first discard
    turns: tuple[Turn, ...] = ()
    record: bytes = b""  # the engine's, once all is dealt
    player: int = CHANCE
    legal: tuple[int, ...] = ()
    forced: int = 0  # how many forced moves have come up, the one now due among them

    def __deepcopy__(self, memo: Any) -> "Round":
        return self

    def chances(self) -> list[tuple[int, float]]:
        if self.record:
            stock = sorted(self.engine.stock(self.record))
            return [(card, 1 / len(stock)) for card in stock]
        # A hand comes in one order only, which spares the tree five copies of each.
        held = len(self.dealt) % HAND
        lowest = self.dealt[-1] if held else NO_CARD
        cards = [card for card in self.engine.pack if card > lowest and card not in self.dealt]
        to_come = HAND - held if len(self.dealt) < HAND * self.engine.rules.players else 1
        ways = (comb(above, to_come - 1) for above in reversed(range(len(cards))))
        return [(c, n / comb(len(cards), to_come)) for c, n in zip(cards, ways, strict=True) if n]

    def after(self, action: int) -> "Round":
        if self.player == CHANCE:
            if action not in dict(self.chances()):
                raise IllegalActionError(f"Chance cannot give the card {action!r} now")
            return self._draw(action) if self.record else self._deal(action)
        if action not in self.legal:
            raise IllegalActionError(f"Action {action!r} is not one of {list(self.legal)}")
        if self.forced:
            return self._go_on(self.turns, (self.record, TERMINAL, ()))
        if action >= FIRST_DISCARD:
            seat, move, drawn, _ = self.turns[-1]
            turns = *self.turns[:-1], Turn(seat, move, drawn, action - FIRST_DISCARD)
        else:
            turns = *self.turns, Turn(self.player, action)
        if action == DRAW:  # the engine plays it once chance has picked the card
            return Round(self.engine, self.dealt, turns, self.record)
        return self._go_on(turns, self.engine.play(self.record, action))

    def _go_on(self, turns: tuple[Turn, ...], standing: Standing) -> "Round":
        """OpenSpiel's learners need every seat to act. One that had no turn gets a forced move."""
        record, player, legal = standing
        if player == TERMINAL and (idle := len(turns) + self.forced) < self.engine.rules.players:
            return Round(self.engine, self.dealt, turns, record, idle, (DRAW,), self.forced + 1)
        return Round(self.engine, self.dealt, turns, record, player, legal, self.forced)

    def _deal(self, card: int) -> "Round":
        dealt = *self.dealt, card
        if len(dealt) <= HAND * self.engine.rules.players:
            return Round(self.engine, dealt)
        return Round(self.engine, dealt)._go_on((), self.engine.deal(dealt))

    def _draw(self, card: int) -> "Round":
        turns = *self.turns[:-1], Turn(self.turns[-1].seat, DRAW, card)
        return self._go_on(turns, self.engine.draw(self.record, card))

    def hand_dealt(self, seat: int) -> tuple[int, ...]:
        return self.dealt[HAND * seat : HAND * (seat + 1)]

    def first_discard(self) -> tuple[int, ...]:
        return self.dealt[HAND * self.engine.rules.players :]

    def rewards(self) -> list[float]:
        over = self.player == TERMINAL
        return self.engine.rewards(self.record) if over else [0.0] * self.engine.rules.players

    def observation(self, seat: int, view: View = CARDS) -> np.ndarray:
        """All zeros during the deal."""
        if self.record:
            return self.engine.observe(self.record, seat, view)
        return np.zeros(view.width(self.engine.rules.players))

    def in_words(self, seats: range) -> str:
        """All that these seats have seen, in order."""
        deal = _deal_in_words(self.dealt, self.engine.rules.players, seats)
        turns = "".join([_turn_in_words(turn, turn.seat in seats) for turn in self.turns])
        return deal + turns + ("; the round is over" if self.forced else "")


@functools.lru_cache(maxsize=4096)
def _deal_in_words(dealt: tuple[int, ...], players: int, seats: range) -> str:
    names = [card_name(card) for card in dealt]
    parts = [f"seat {s} has {' '.join(names[HAND * s : HAND * (s + 1)])}" for s in seats]
    return "; ".join(parts + [f"{name} is turned up" for name in names[HAND * players :]])


@functools.cache
def _turn_in_words(turn: Turn, own: bool) -> str:
    drawn = f" {card_name(turn.drawn)}" if own and turn.drawn != NO_CARD else ""
    let_go = "" if turn.discarded == NO_CARD else f", discard {card_name(turn.discarded)}"
    return f"; {turn.seat}: {MOVE_NAMES[turn.move]}{drawn}{let_go}"
