"""A history that one seat cannot tell from the real one: its unseen cards are chosen afresh."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from blitz_common import InputError

from .._engine.cards import HAND, NO_CARD
from .._engine.state import DRAW, TAKE
from .openspiel_round import TERMINAL, Round, Turn, history_of

IMPOSSIBLE = "An observation is no position of the game that this policy is for"


@dataclass(eq=False)
class _Held:
    """A card in a hand, which may not be known yet."""

    stock: int  # that it came from: 0 is the pack, and each reshuffle makes the next
    card: int = NO_CARD


def guess_history(so_far: Round, seat: int, rng: np.random.Generator) -> list[int]:
    """Every way of dealing that fits what `seat` saw is equally likely. It may hold a 31."""
    players, first_discard = so_far.engine.rules.players, so_far.first_discard()
    dealt = [[_Held(0) for _ in range(HAND)] for _ in range(players)]
    dealt[seat] = [_Held(0, card) for card in so_far.hand_dealt(seat)]
    table = _Table(so_far.engine.pack, dealt, first_discard, rng)
    draws = [table.follow(turn, own=turn.seat == seat) for turn in so_far.turns]
    table.fill_hands()
    cards = [card for hand in dealt for card in sorted(held.card for held in hand)]
    turns = [turn._replace(drawn=held.card) for turn, held in zip(so_far.turns, draws, strict=True)]
    forced = [DRAW] * (so_far.forced - (so_far.player != TERMINAL))
    return history_of([*cards, *first_discard][: len(so_far.dealt)], turns) + forced


class _Table:
    """Follows the turns, and names a hidden card only once it is discarded."""

    def __init__(
        self,
        pack: Sequence[int],
        dealt: list[list[_Held]],
        first_discard: Sequence[int],
        rng: np.random.Generator,
    ) -> None:
        self._hands, self._pile, self._rng = [*map(list, dealt)], list(first_discard), rng
        seen = {*first_discard, *(held.card for hand in dealt for held in hand)}
        self._unseen = {card: 0 for card in pack if card not in seen}  # and the stock of each
        self._stock, self._stock_size = 0, len(pack) - HAND * len(dealt) - 1

    def follow(self, turn: Turn, own: bool) -> _Held:
        """Returns the card that the turn drew, which stays NO_CARD if it drew none."""
        hand, drawn = self._hands[turn.seat], _Held(self._stock)
        if turn.move == TAKE:
            hand.append(_Held(self._stock, self._pile.pop()))
        elif turn.move == DRAW and (turn.drawn, turn.discarded) != (NO_CARD, NO_CARD):
            hand.append(drawn := self._draw())
            if own:
                self._name(turn.drawn, [drawn])
        if turn.discarded != NO_CARD:
            known = next((held for held in hand if held.card == turn.discarded), None)
            hand.remove(known or self._name(turn.discarded, hand))
            self._pile.append(turn.discarded)
        return drawn

    def fill_hands(self) -> None:
        for held in (held for hand in self._hands for held in hand if held.card == NO_CARD):
            cards = [card for card, stock in self._unseen.items() if stock == held.stock]
            self._name(cards[self._rng.integers(len(cards))], [held])

    def _draw(self) -> _Held:
        if not self._stock_size:
            buried, self._pile = self._pile[:-1], self._pile[-1:]
            self._stock, self._stock_size = self._stock + 1, len(buried)
            self._unseen |= dict.fromkeys(buried, self._stock)
        self._stock_size -= 1
        return _Held(self._stock)

    def _name(self, card: int, among: list[_Held]) -> _Held:
        """One of these that came from the card's stock turns out to be it."""
        stock = self._unseen.pop(card, None)
        fitting = [held for held in among if held.card == NO_CARD and held.stock == stock]
        if not fitting:
            raise InputError(IMPOSSIBLE)
        held = fitting[self._rng.integers(len(fitting))]
        held.card = card
        return held
