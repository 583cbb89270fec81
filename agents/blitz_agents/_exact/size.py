"""How large a game's tree is, counted without building it."""

import functools
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from math import comb
from typing import NamedTuple

from blitz_env import Rules
from blitz_env.internal import pack_cards
from blitz_env.internal.engine import HAND

_COUNTED = 10**18  # counting stops here, so that a huge game is refused at once


@dataclass
class Size:
    """Upper limits for one first discard. They count the hands that a 31 rules out, too."""

    decisions: int = 0
    nodes: int = 1
    held: int = 0
    states: int = 0
    depth: int = 0


class _Turn(NamedTuple):
    """All that the size of the tree below the start of a turn depends on."""

    hidden: int  # cards of the seat to act that were never shown
    others_hidden: int
    stock: int
    knocked: bool

    @property
    def unseen(self) -> int:
        return self.hidden + self.others_hidden + self.stock

    @property
    def hands(self) -> int:
        return comb(self.unseen, self.hidden) + comb(self.unseen, self.others_hidden)


def _endings(turn: _Turn, may_knock: bool) -> Iterator[tuple[_Turn, int]]:
    """How a turn can leave the table for the other seat, and in how many public ways."""
    hidden, others, stock, knocked = turn
    if may_knock and not knocked:
        yield _Turn(others, hidden, stock, True), 1
    yield _Turn(others, hidden, stock - 1, knocked), turn.unseen  # draws, and shows a new card
    if hidden < HAND:
        yield _Turn(others, hidden + 1, stock - 1, knocked), HAND - hidden  # or one it took before
        yield _Turn(others, hidden, stock, knocked), HAND - hidden  # takes, and does that
    if hidden:
        yield _Turn(others, hidden - 1, stock, knocked), turn.unseen


@functools.lru_cache
def measure(rules: Rules) -> Size:
    full_stock = len(pack_cards(rules.pack)) - 2 * HAND - 1
    turns = Counter({_Turn(HAND, HAND, full_stock, False): 1})
    size, number = Size(held=sum(turn.hands for turn in turns)), 0
    while turns and size.states < _COUNTED:
        following: Counter[_Turn] = Counter()
        for turn, count in turns.items():
            threes, fours = comb(turn.unseen, turn.hidden), comb(turn.unseen, turn.hidden + 1)
            size.decisions += 3 * count  # the choice, and the discard after a draw or a take
            size.nodes += 2 * count
            size.states += count * (2 * threes + fours)
            size.held += count * (2 * turn.hands + fours)
            for after, ways in _endings(turn, rules.first_lap_knock or number >= 2):
                size.nodes += 2 * count * ways  # with a 31, and without
                size.held += 2 * count * ways * after.hands
                if not after.stock and rules.empty_stock == "reshuffle":
                    after = after._replace(stock=full_stock)
                laps_are_up = number + 1 >= 2 * rules.max_laps and not after.knocked
                if after.stock and not turn.knocked and not laps_are_up:
                    following[after] += count * ways
        turns, number = following, number + 1
    size.depth = 2 * number + 1
    return size


def in_words(count: int) -> str:
    return f"up to {count:,}" if count < _COUNTED else f"far more than {_COUNTED:.0e}"
