"""How lucky the stock's top card is for the next two seats that can get it.

Each measure is whether that card is one of some good ones, less the chance that it is. So its mean
is zero whatever was seen and played, and any multiple of it can be taken off a reward without bias.
"""

from blitz_env.internal.engine import (
    BLITZ_SCORE, DRAW, FIRST_DISCARD, HALVES, KNOCK, RANKS, SUITS, TAKE, Array, Game, Games,
    RowKernel, count, inlined, jit, next_in, only, ranks_above, ranks_in, room_made, score,
    third_of_a_kind,
)  # fmt: skip

_FAIR_GAIN, _LARGE_GAIN = 4 * HALVES, 8 * HALVES
_PER_HAND = 6
_PER_DRAW = 2 * _PER_HAND  # for the hand that draws, and the one that is offered its discard
LUCK_WIDTH = 2 * _PER_DRAW  # for a draw by the seat to act, and one by the next


@inlined
def _cards_that_reach(hand: int, goal: int, three_of_a_kind_score: int) -> int:
    """The cards that would raise this hand to a score that it lacks."""
    cards = third_of_a_kind(hand) if three_of_a_kind_score >= goal else 0
    short_of_it = (goal - 1) // HALVES  # in points
    for suit in range(SUITS):
        cards |= ranks_above(short_of_it - room_made(ranks_in(hand, suit))) << RANKS * suit
    return cards


@jit
def _write_hand(game: Game, hand: int, rival: int, offered: int, out: Array, at: int) -> int:
    """`rival` is the score to beat. Returns the cards on offer that are of no use to the hand."""
    bonus, top = game.rules.three_of_a_kind_score, game.stock[game.stock_size - 1]
    now, one_card, useless = score(hand, bonus), 1 / game.stock_size, offered
    for goal in (now + 1, now + _FAIR_GAIN, now + _LARGE_GAIN, BLITZ_SCORE, rival, rival + 1):
        good = _cards_that_reach(hand, goal, bonus) & offered if goal > now else 0
        out[at] = (good >> top & 1) - count(good) * one_card
        useless &= ~good
        at += 1
    return useless


@jit
def _write_draw(game: Game, drawing: int, waiting: int, out: Array, at: int) -> None:
    stock = game.rules.pack & ~(game.buried | only(game.top))
    for seat in range(game.rules.players):
        stock &= ~game.seats[seat].hand
    bonus = game.rules.three_of_a_kind_score
    unwanted = _write_hand(game, drawing, score(waiting, bonus), stock, out, at)
    _write_hand(game, waiting, score(drawing, bonus), unwanted, out, at + _PER_HAND)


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
