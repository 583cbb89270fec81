"""Placing the hidden cards of a game read from an observation."""

from typing import Any

from .bits import count, lowest
from .cards import BLITZ, HAND, NO_CARD, nth, only, value, without_lowest
from .cards_view import drawable_by, unseen_by
from .dealing import shuffle_stock, stack
from .jit import jit
from .rng import below, branch
from .seats import is_in
from .state import Game, Phase

_ATTEMPTS = 1000  # even where a small pack makes most placements a 31, they never all fail


@jit
def hand_size(game: Game, seat: int) -> int:
    if not is_in(game, seat):
        return 0
    return HAND + (game.phase == Phase.DISCARD and seat == game.turn)


@jit
def holds_blitz(game: Game, seat: int, hand: int) -> bool:
    """Whether holding these cards would have ended the round already."""
    if count(hand) <= HAND:
        return value(hand) == BLITZ
    # Of four cards, the newest is the one taken, or else any that was never seen.
    newest = only(game.taken) if game.taken != NO_CARD else hand & ~game.seats[seat].known
    while newest:
        if value(hand & ~only(lowest(newest))) != BLITZ:
            return False
        newest = without_lowest(newest)
    return True


@jit
def _choose(cards: int, wanted: int, key: Any) -> int:
    """A uniform subset, picked from whichever end is shorter."""
    picks = min(wanted, count(cards) - wanted)
    chosen = 0
    for pick in range(picks):
        rest = cards & ~chosen
        chosen |= 1 << nth(rest, below(branch(key, pick), count(rest)))
    return chosen if picks == wanted else cards & ~chosen


@jit
def _try_placing(game: Game, key: Any) -> bool:
    stock = _choose(drawable_by(game, 0), game.stock_size, branch(key, 0))
    rest = unseen_by(game, 0) & ~stock
    for index in range(1, game.rules.players):
        seat = game.seats[index]
        hidden = _choose(rest, hand_size(game, index) - count(seat.known), branch(key, index))
        seat.hand = seat.known | hidden
        rest &= ~hidden
        if holds_blitz(game, index, seat.hand):
            return False
    stack(game, stock)
    return True


@jit
def place_hidden_cards(game: Game, key: Any) -> bool:
    """Place them uniformly as seat 0 sees it, and key the game's future. False if none fits.

    Every choice of stock leaves equally many ways to fill the hands, and a 31 starts the whole
    placement again, so all allowed placements are equally likely.
    """
    game.key = branch(key, _ATTEMPTS)
    game.match = game.round = game.reshuffles = 0
    for attempt in range(_ATTEMPTS):
        if _try_placing(game, branch(key, attempt)):
            shuffle_stock(game)
            return True
    return False
