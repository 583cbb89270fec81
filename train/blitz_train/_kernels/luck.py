"""How lucky the stock's top card is for the next two seats that can get it.

Each measure is whether that card is one of some good ones, less the chance that it is. So its mean
is zero whatever was seen and played, and any multiple of it can be taken off a reward without bias.
"""

from blitz_env.internal.engine import (
    BLITZ, DRAW, FIRST_DISCARD, KNOCK, RANKS, SUITS, TAKE, Array, Game, Games, RowKernel, count,
    jit, next_in, only, ranks_above, ranks_in, room_made, value,
)  # fmt: skip

_FAIR_GAIN, _LARGE_GAIN = 4, 8
_PER_HAND = 6
_PER_DRAW = 2 * _PER_HAND  # for the hand that draws, and the one that is offered its discard
LUCK_WIDTH = 2 * _PER_DRAW  # for a draw by the seat to act, and one by the next


@jit
def _cards_that_reach(hand: int, points: int) -> int:
    """The cards that would raise this hand to so many points. None, if it has them already."""
    cards = 0
    for suit in range(SUITS):
        cards |= ranks_above(points - 1 - room_made(ranks_in(hand, suit))) << RANKS * suit
    return cards if value(hand) < points else 0


@jit
def _write_hand(game: Game, hand: int, rival: int, offered: int, out: Array, at: int) -> None:
    now, top = value(hand), game.stock[game.stock_size - 1]
    for gain in (1, _FAIR_GAIN, _LARGE_GAIN, BLITZ - now, rival - now, rival + 1 - now):
        good = _cards_that_reach(hand, now + gain) & offered
        out[at] = (good >> top & 1) - count(good) / game.stock_size
        at += 1


@jit
def _write_draw(game: Game, drawing: int, waiting: int, out: Array, at: int) -> None:
    stock = 0
    for place in range(game.stock_size):
        stock |= only(game.stock[place])
    unwanted = stock & ~_cards_that_reach(drawing, value(drawing) + 1)
    _write_hand(game, drawing, value(waiting), stock, out, at)
    _write_hand(game, waiting, value(drawing), unwanted, out, at + _PER_HAND)


@RowKernel
def write_luck(row: int, games: Games, actions: Array, out: Array) -> None:
    """For the card action that the seat to act is about to make."""
    game, action = games[row], actions[row]
    for at in range(LUCK_WIDTH):
        out[row, at] = 0
    if action == TAKE or game.stock_size == 0:
        return
    mine, theirs = game.seats[game.turn].hand, game.seats[next_in(game, game.turn)].hand
    if action == DRAW:
        _write_draw(game, mine, theirs, out[row], 0)
    else:
        kept = mine if action == KNOCK else mine & ~only(action - FIRST_DISCARD)
        _write_draw(game, theirs, kept, out[row], _PER_DRAW)
