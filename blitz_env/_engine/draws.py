"""What one more card can do for a hand."""

import numpy as np

from .bits import count, table
from .cards import (
    BLITZ,
    HALVES,
    HAND,
    POINTS_HELD,
    RANK_POINTS,
    RANKS,
    SUITS,
    TOTALS,
    TWOS,
    is_three_of_a_kind,
    only,
    points_of,
    ranks_in,
    suit_of,
    total_points,
    value,
)
from .jit import inlined, jit

_RANKS_ABOVE = (np.arange(BLITZ + 1)[:, None] < RANK_POINTS) @ (1 << np.arange(RANKS))
_HELD = POINTS_HELD > 0
_ROOM_MADE = TOTALS - RANK_POINTS[_HELD.argmax(1)] * (_HELD.sum(1) >= HAND)

_ranks_above = table("ranks_above", _RANKS_ABOVE.astype(np.int16))
# For a set of ranks in one suit: its total once there is room in the hand for another card of it,
room_made = table("room_made", _ROOM_MADE.astype(np.int8))
# and the ranks that would then make 31.
_ranks_for_blitz = table(
    "ranks_for_blitz", _RANKS_ABOVE[np.maximum(BLITZ - 1 - _ROOM_MADE, 0)].astype(np.int16)
)


@jit
def ranks_above(points: int) -> int:
    return _ranks_above(min(max(points, 0), BLITZ))


@inlined
def value_with(hand: int, card: int) -> int:
    """The best total in one suit that three cards and this one can make."""
    return max(value(hand), room_made(ranks_in(hand, suit_of(card))) + points_of(card))


@jit
def third_of_a_kind(hand: int) -> int:
    """All cards of the rank that three cards, or fewer, hold a pair of."""
    seen = paired = 0
    for suit in range(SUITS):
        paired |= seen & ranks_in(hand, suit)
        seen |= ranks_in(hand, suit)
    return paired * TWOS


@inlined
def score_with(hand: int, card: int, three_of_a_kind_score: int) -> int:
    """The best score that three cards and this one can make."""
    if three_of_a_kind_score and count((hand | only(card)) & third_of_a_kind(hand)) >= HAND:
        return three_of_a_kind_score  # four cards with three of a kind hold at most 21 in a suit
    return HALVES * value_with(hand, card)


@inlined
def count_draws(hand: int, pool: int, three_of_a_kind_score: int) -> tuple[int, int, int]:
    """Over the cards of `pool`: the score that they gain in all, how many gain, and make 31."""
    now = value(hand)
    gained = helpful = winning = 0
    if three_of_a_kind_score:
        if is_three_of_a_kind(hand):
            return 0, 0, 0  # only 31 is better, and that is two cards away
        thirds = pool & third_of_a_kind(hand)
        pool &= ~thirds
        gained, helpful = (three_of_a_kind_score - HALVES * now) * count(thirds), count(thirds)
    for suit in range(SUITS):
        held, ranks = ranks_in(hand, suit), ranks_in(pool, suit)
        behind = now - room_made(held)
        gaining = ranks & _ranks_above(behind)
        gained += HALVES * (total_points(gaining) - behind * count(gaining))
        helpful += count(gaining)
        winning += count(ranks & _ranks_for_blitz(held))
    return gained, helpful, winning


@jit
def draw_odds(hand: int, pool: int, three_of_a_kind_score: int = 0) -> tuple[float, float, float]:
    """For a draw from `pool`: the mean gain in points, and the chances of a gain and of 31."""
    gained, helpful, winning = count_draws(hand, pool, three_of_a_kind_score)
    share = 1 / max(count(pool), 1)
    return gained / HALVES * share, helpful * share, winning * share
