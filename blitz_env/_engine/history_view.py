"""The `history-v0` view: the cards view, then the round's latest turns in order.

A turn is three numbers: its seat, clockwise from the observer; 1 + its move; and 1 + the card it
discarded, or 0 for a knock. The oldest comes first, and zeros follow the newest.
"""

from . import cards_view
from .cards import DECK
from .cards_view import SEAT_WIDTH, SHARED_WIDTH, Field, read_cards_view, spread_actions
from .jit import inlined, jit, kernel
from .moves import log_turn, logged_turn
from .rows import writer
from .seats import clockwise
from .state import TURNS_KEPT, Array, Game, Games

_SEAT, _MOVE, _CARD, _TURN_WIDTH = range(4)
_EVENTS_WIDTH = TURNS_KEPT * _TURN_WIDTH

FIELDS = (*cards_view.FIELDS, Field("events", _EVENTS_WIDTH, False, DECK, "the last 64 turns"))


@jit
def _events_start(game: Game) -> int:
    return SHARED_WIDTH + SEAT_WIDTH * game.rules.players


@inlined
def _write(game: Game, seat: int, actions: int, out: Array, mask: Array) -> None:
    cards_view.write_cards_view(game, seat, out)
    spread_actions(mask, 0, actions)
    at = _events_start(game)
    for place in range(at, at + _EVENTS_WIDTH):
        out[place] = 0
    for number in range(max(game.turns_logged - TURNS_KEPT, 0), game.turns_logged):
        turn = logged_turn(game, number)
        out[at + _SEAT] = clockwise(game, turn.seat, game.rules.players - seat)
        out[at + _MOVE] = 1 + turn.move
        out[at + _CARD] = 1 + turn.card
        at += _TURN_WIDTH


WRITER = writer(_write)


@kernel
def read_views(views: Array, games: Games) -> None:
    for row in range(len(views)):
        view, game = views[row], games[row]
        read_cards_view(view, game)
        for at in range(_events_start(game), len(view), _TURN_WIDTH):
            if view[at + _MOVE]:
                log_turn(game, view[at + _SEAT], view[at + _MOVE] - 1, view[at + _CARD] - 1)
