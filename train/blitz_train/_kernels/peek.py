"""What the critic sees of the hidden cards. The policy never does."""

from blitz_env.internal.engine import (
    BLITZ, HALVES, HAND, NOBODY, SUITS, Array, Game, Games, Phase, RowKernel, count, draw_odds,
    drawable_by, is_in, jit, lowest, next_in, players_in, ranks_above, ranks_in, scaled_value,
    score_with, seat_score, suit_at, suit_order, without_lowest,
)  # fmt: skip

PEEK_WIDTH = 16
_LEFT, _WEAKEST = 6, 11  # where the features of two opponents begin
_PER_SUIT = 3  # its cards, its aces and its tens
HAND_PEEK_WIDTH = _PER_SUIT * SUITS
_TEN, _CARD_WEIGHT = 10, 2
_MARGIN_SPREAD = 5
_TYPICAL_CHANCE_OF_BLITZ = 0.05


@jit
def _points(game: Game, seat: int) -> float:
    return seat_score(game, seat) / HALVES


@jit
def _points_with(game: Game, hand: int, card: int) -> float:
    return score_with(hand, card, game.rules.three_of_a_kind_score) / HALVES


@jit
def _write_opponent(game: Game, seat: int, mine: float, out: Array, at: int) -> None:
    theirs, bonus = _points(game, seat), game.rules.three_of_a_kind_score
    gain, _, chance_of_blitz = draw_odds(game.seats[seat].hand, drawable_by(game, seat), bonus)
    out[at] = scaled_value(theirs)
    out[at + 1] = (mine - theirs) / _MARGIN_SPREAD
    out[at + 2] = (mine > theirs) - (mine < theirs)
    out[at + 3] = gain / 2
    out[at + 4] = chance_of_blitz / _TYPICAL_CHANCE_OF_BLITZ


@jit
def _write_peek(game: Game, out: Array) -> None:
    if game.phase == Phase.OVER:
        for at in range(PEEK_WIDTH):
            out[at] = 0
        return
    hand, left = game.seats[game.turn].hand, next_in(game, game.turn)
    left_hand, left_points = game.seats[left].hand, _points(game, left)
    if game.phase == Phase.CHOOSE:
        mine, with_top = _points(game, game.turn), _points_with(game, left_hand, game.top)
    else:
        mine, with_top = _points_with(game, without_lowest(hand), lowest(hand)), left_points
    below_me, weakest, best_gift = 0, left, 0.0
    for seat in range(game.rules.players):
        if seat != game.turn and is_in(game, seat):
            below_me += _points(game, seat) < mine
            weakest = seat if seat_score(game, seat) < seat_score(game, weakest) else weakest
    while hand:
        best_gift = max(best_gift, _points_with(game, left_hand, lowest(hand)))
        hand = without_lowest(hand)
    out[0] = min(below_me, HAND) / 2
    out[1] = (best_gift - left_points) / _MARGIN_SPREAD
    out[2] = (with_top - left_points) / _MARGIN_SPREAD
    out[3] = with_top == BLITZ
    out[4] = 0 if game.knocker == NOBODY else scaled_value(_points(game, game.knocker))
    out[5] = mine > with_top
    _write_opponent(game, left, mine, out, _LEFT)
    if weakest != left:
        _write_opponent(game, weakest, mine, out, _WEAKEST)
    else:
        for at in range(_WEAKEST - _LEFT):
            out[_WEAKEST + at] = out[_LEFT + at]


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
