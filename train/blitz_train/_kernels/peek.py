"""What the critic sees of the hidden cards. The policy never does."""

from blitz_env.internal.engine import (
    BLITZ, HAND, NOBODY, SUITS, Array, Game, Games, Phase, RowKernel, count, draw_odds, drawable_by,
    is_in, jit, lowest, next_in, players_in, ranks_above, ranks_in, scaled_value, suit_at,
    suit_order, value, value_with, without_lowest,
)  # fmt: skip

PEEK_WIDTH = 16
_PER_SUIT = 3  # its cards, its aces and its tens
HAND_PEEK_WIDTH = _PER_SUIT * SUITS
_TEN, _CARD_WEIGHT = 10, 2
_MARGIN_SPREAD = 5
_TYPICAL_CHANCE_OF_BLITZ = 0.05


@jit
def _best_three(hand: int) -> int:
    if count(hand) == HAND:
        return value(hand)
    return value_with(without_lowest(hand), lowest(hand))


@jit
def _weakest_opponent(game: Game) -> int:
    weakest = next_in(game, game.turn)
    for seat in range(game.rules.players):
        weaker = value(game.seats[seat].hand) < value(game.seats[weakest].hand)
        if weaker and seat != game.turn and is_in(game, seat):
            weakest = seat
    return weakest


@jit
def _write_opponent(game: Game, seat: int, mine: int, out: Array, at: int) -> None:
    hand = game.seats[seat].hand
    gain, _, chance_of_blitz = draw_odds(hand, drawable_by(game, seat))
    out[at] = scaled_value(value(hand))
    out[at + 1] = (mine - value(hand)) / _MARGIN_SPREAD
    out[at + 2] = (mine > value(hand)) - (mine < value(hand))
    out[at + 3] = gain / 2
    out[at + 4] = chance_of_blitz / _TYPICAL_CHANCE_OF_BLITZ


@jit
def _write_peek(game: Game, out: Array) -> None:
    if game.phase == Phase.OVER:
        for at in range(PEEK_WIDTH):
            out[at] = 0
        return
    hand, left = game.seats[game.turn].hand, game.seats[next_in(game, game.turn)].hand
    mine = _best_three(hand)
    below_me = best_gift = 0
    for seat in range(game.rules.players):
        below_me += seat != game.turn and is_in(game, seat) and value(game.seats[seat].hand) < mine
    while hand:
        best_gift = max(best_gift, value_with(left, lowest(hand)))
        hand = without_lowest(hand)
    with_top = value_with(left, game.top) if game.phase == Phase.CHOOSE else value(left)
    out[0] = min(below_me, HAND) / 2
    out[1] = (best_gift - value(left)) / _MARGIN_SPREAD
    out[2] = (with_top - value(left)) / _MARGIN_SPREAD
    out[3] = with_top == BLITZ
    out[4] = 0 if game.knocker == NOBODY else scaled_value(value(game.seats[game.knocker].hand))
    out[5] = mine > with_top
    _write_opponent(game, next_in(game, game.turn), mine, out, 6)
    _write_opponent(game, _weakest_opponent(game), mine, out, 11)


@RowKernel
def peek(row: int, games: Games, out: Array) -> None:
    """For the seat to act in each game."""
    _write_peek(games[row], out[row])


@RowKernel
def peek_at_next_hand(row: int, games: Games, out: Array) -> None:
    """`peek`, and then the next seat's cards, in the order of suits that the seat to act sees."""
    game = games[row]
    _write_peek(game, out[row])
    order, hand = suit_order(game, game.turn), game.seats[next_in(game, game.turn)].hand
    for place in range(SUITS):
        ranks, at = ranks_in(hand, suit_at(order, place)), PEEK_WIDTH + _PER_SUIT * place
        aces = count(ranks & ranks_above(_TEN))
        out[row, at] = count(ranks) - 1
        out[row, at + 1] = _CARD_WEIGHT * aces
        out[row, at + 2] = _CARD_WEIGHT * (count(ranks & ranks_above(_TEN - 1)) - aces)


@RowKernel
def count_players(index: int, games: Games, rows: Array, out: Array) -> None:
    out[index] = players_in(games[rows[index]])
