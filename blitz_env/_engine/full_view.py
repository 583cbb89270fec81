"""The full state, for centralised critics: seat 0's cards view, then all that it hides."""

from .cards import DECK, spread_cards
from .cards_view import MAX_LAPS, SEAT_WIDTH, SHARED_WIDTH, Field, write_cards_view
from .jit import RowKernel, jit
from .seats import is_in
from .state import Array, Game, Games

HIDDEN_FIELDS = (
    Field("hands", DECK, True, 1, "the cards each seat holds"),
    Field("turns", 1, True, MAX_LAPS + 1, "the turns each seat has finished this round"),
    Field("stock", DECK, False, DECK, "each card's depth in the stock: 1 on top, 0 if not there"),
)


@jit
def write_state(game: Game, out: Array) -> None:
    players = game.rules.players
    hands = SHARED_WIDTH + SEAT_WIDTH * players
    turns = hands + DECK * players
    stock = turns + players
    write_cards_view(game, 0, out)
    for seat in range(players):
        spread_cards(out, hands + DECK * seat, game.seats[seat].hand * is_in(game, seat))
        out[turns + seat] = game.seats[seat].turns * is_in(game, seat)
    spread_cards(out, stock, 0)
    for height in range(game.stock_size):
        out[stock + game.stock[height]] = game.stock_size - height


@RowKernel
def observe_state(row: int, games: Games, out: Array) -> None:
    write_state(games[row], out[row])
