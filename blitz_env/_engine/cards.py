"""Cards, sets of cards, and what a hand is worth.

A *value* is in points. A *score* is in half points, so that 30.5 is a whole number.
"""

import numpy as np

from .bits import count, gatherer, lowest, spreader, table
from .jit import jit

SUITS = 4
RANKS = 13
DECK = SUITS * RANKS
HAND = 3
NO_CARD = -1

ALL_CARDS = (1 << DECK) - 1
ALL_RANKS = (1 << RANKS) - 1
TWOS = sum(1 << RANKS * suit for suit in range(SUITS))

RANK_POINTS = np.array([2, 3, 4, 5, 6, 7, 8, 9, 10, 10, 10, 10, 11])
CARD_POINTS = np.tile(RANK_POINTS, SUITS)
# For every set of ranks in one suit: the points of each rank, or 0 where it is missing.
POINTS_HELD = (np.arange(1 << RANKS)[:, None] >> np.arange(RANKS) & 1) * RANK_POINTS
TOTALS = POINTS_HELD.sum(1).astype(np.int8)

BLITZ = 31
HALVES = 2
BLITZ_SCORE = BLITZ * HALVES

spread_cards = spreader(DECK)
gather_cards = gatherer(DECK)
total_points = table("total_points", TOTALS)  # of a set of ranks
best_points = table("best_points", POINTS_HELD.max(1).astype(np.int8))
suit_of = table("suit_of", np.arange(64, dtype=np.int8) // RANKS % SUITS)  # a card
points_of = table("points_of", np.resize(RANK_POINTS, 64).astype(np.int8))


@jit
def only(card: int) -> int:
    """The set of just this card, or the empty set for NO_CARD."""
    return 1 << card if card >= 0 else 0


@jit
def without_lowest(cards: int) -> int:
    return cards & (cards - 1)


@jit
def nth(cards: int, index: int) -> int:
    for _ in range(index):
        cards = without_lowest(cards)
    return lowest(cards)


@jit
def ranks_in(cards: int, suit: int) -> int:
    return cards >> RANKS * suit & ALL_RANKS


@jit
def ranks_of(cards: int) -> int:
    return ranks_in(cards, 0) | ranks_in(cards, 1) | ranks_in(cards, 2) | ranks_in(cards, 3)


@jit
def suit_total(cards: int, suit: int) -> int:
    return total_points(ranks_in(cards, suit))


@jit
def value(cards: int) -> int:
    """The largest total in one suit."""
    return max(
        suit_total(cards, 0), suit_total(cards, 1), suit_total(cards, 2), suit_total(cards, 3)
    )


@jit
def is_three_of_a_kind(hand: int) -> bool:
    return count(hand) >= HAND and count(ranks_of(hand)) == 1


@jit
def score(hand: int, three_of_a_kind_score: int) -> int:
    """What three cards, or fewer, are worth at a showdown."""
    if three_of_a_kind_score and is_three_of_a_kind(hand):
        return int(three_of_a_kind_score)
    return HALVES * value(hand)


@jit
def lowest_card(cards: int) -> int:
    """The lowest card by rank, then suit."""
    return lowest(cards & TWOS << lowest(ranks_of(cards)))
