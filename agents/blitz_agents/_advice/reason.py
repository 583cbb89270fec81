"""Why a move is good or bad, in words. It knows only what the seat believes."""

import itertools
from collections.abc import Sequence

import numpy as np

from blitz_env import hand_value
from blitz_env.internal import SUIT_WORDS, blank_games, sorted_hand
from blitz_env.internal.engine import (
    BLITZ,
    CARD_POINTS,
    DECK,
    DRAW,
    FIRST_DISCARD,
    HAND,
    KNOCK,
    NOBODY,
    RANKS,
    SUITS,
    TAKE,
)

from .._players.lookahead.beliefs import Belief

_WORLDS = 256
_PROBABLY = 0.1, 0.9  # the quantiles of a hand's value that are named
_LIKELY_SUIT = 0.5


class Reasons:
    """For the moves of seat 0, which is to act."""

    def __init__(self, belief: Belief, seed: int) -> None:
        self._rules, games = belief.rules, blank_games(_WORLDS, belief.rules)
        belief.deal(games, seed)
        game, own = games[0], games["seats"][0, 0]
        self._hand, self._top = sorted_hand(own["hand"]), int(game["top"])
        self.last_turn = bool(
            game["knocker"] != NOBODY
            or own["turns"] + 1 >= belief.rules.max_laps
            or (not game["stock_size"] and belief.rules.empty_stock == "showdown")
        )
        stocks = games["stock"][:, : game["stock_size"]]
        self._draws = np.bincount(stocks.ravel(), minlength=DECK) / max(stocks.size, 1)
        self._rivals = self._about(games["seats"]["hand"][:, np.flatnonzero(belief.lives)[1:]])

    def points(self, action: int) -> float:
        """What the hand is worth after a move, before any luck."""
        return self._value(self._kept(action))

    def of(self, action: int) -> str:
        kept = self._kept(action)
        verb = {TAKE: "Makes", KNOCK: "Stands on"}.get(action, "Keeps")
        return f"{verb} {self._worth(kept)}{self._prospect(action, kept)}. {self._rivals}."

    def _value(self, cards: Sequence[int]) -> float:
        return hand_value(cards, self._rules)

    def _kept(self, action: int) -> list[int]:
        if action == TAKE:
            return self._best_with(self._hand, self._top)
        return [card for card in self._hand if card != action - FIRST_DISCARD]

    def _best_with(self, hand: Sequence[int], card: int) -> list[int]:
        return max(
            ([*rest, card] for rest in itertools.combinations(hand, HAND - 1)), key=self._value
        )

    def _worth(self, cards: Sequence[int]) -> str:
        totals, value = _suit_totals(cards), self._value(cards)
        if value > totals.max():
            return f"three of a kind, worth {value:g}"
        return f"{value:g} in {SUIT_WORDS[totals.argmax()]}"

    def _prospect(self, action: int, kept: Sequence[int]) -> str:
        value = self._value(kept)
        if value == BLITZ:
            return ", which wins the round"
        if action == KNOCK or (self.last_turn and action != DRAW):
            return ", with no draw to come"
        if not self._draws.any():
            return ""  # the next draw is from a reshuffle
        chance = sum(
            self._draws[card]
            for card in np.flatnonzero(self._draws).tolist()
            if self._value(self._best_with(kept, card)) > value
        )
        if not chance:
            return ", which no single draw improves"
        draw = "the draw" if action == DRAW else "a later draw"
        return f", and {draw} improves it {max(chance, 0.01):.0%} of the time"

    def _about(self, hands: np.ndarray) -> str:
        """`hands` are by world and opponent. Of several, the lowest is the one to beat."""
        cards = [[sorted_hand(hand) for hand in world] for world in hands]
        lowest = [min(world, key=self._value) for world in cards]
        low, high = np.quantile(list(map(self._value, lowest)), _PROBABLY, method="nearest")
        worth = f"{low:g}" if low == high else f"{low:g} to {high:g}"
        if hands.shape[1] > 1:
            return f"The lowest opponent probably holds {worth}"
        suits = np.bincount([_suit_totals(hand).argmax() for hand in lowest]) / len(lowest)
        suit = f" in {SUIT_WORDS[suits.argmax()]}" if suits.max() > _LIKELY_SUIT else ""
        return f"The opponent probably holds {worth}{suit}"


def _suit_totals(cards: Sequence[int]) -> np.ndarray:
    return np.bincount(np.array(cards) // RANKS, CARD_POINTS[list(cards)], SUITS)
