"""What one more card can do for a hand, counted in suits alone."""

import numpy as np

from .bits import count, lowest
from .cards import BLITZ, HAND, RANK_POINTS, RANKS, SUITS, TOTALS, ranks_in, value
from .jit import inlined, jit

_RANKS_ABOVE = (np.arange(BLITZ + 1)[:, None] < RANK_POINTS) @ (1 << np.arange(RANKS))


@jit
def ranks_above(points: int) -> int:
    return _RANKS_ABOVE[min(max(points, 0), BLITZ)]


@jit
def room_made(ranks: int) -> int:
    """The total in one suit once there is room in the hand for another card of it."""
    return TOTALS[ranks] - (RANK_POINTS[lowest(ranks)] if count(ranks) >= HAND else 0)


@inlined
def value_with(hand: int, card: int) -> int:
    """The best value that three cards and this one can make."""
    return max(value(hand), room_made(ranks_in(hand, card // RANKS)) + RANK_POINTS[card % RANKS])


@jit
def draw_odds(hand: int, pool: int) -> tuple[float, float, float]:
    """For a card drawn from `pool`: the mean gain, the chance of a gain, and the chance of 31."""
    now = value(hand)
    gained = helpful = winning = 0
    for suit in range(SUITS):
        base, ranks = room_made(ranks_in(hand, suit)), ranks_in(pool, suit)
        gaining = ranks & ranks_above(now - base)
        gained += TOTALS[gaining] - (now - base) * count(gaining)
        helpful += count(gaining)
        winning += count(ranks & ranks_above(BLITZ - base - 1))
    share = 1 / max(count(pool), 1)
    return gained * share, helpful * share, winning * share
