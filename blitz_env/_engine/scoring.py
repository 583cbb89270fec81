"""The end of a round: who loses, who goes out, and what each seat is paid."""

from .cards import BLITZ_SCORE, score
from .jit import jit
from .seats import is_in, next_in, players_in
from .state import Ending, Game, Phase


@jit
def seat_score(game: Game, seat: int) -> int:
    return score(game.seats[seat].hand, game.rules.three_of_a_kind_score)


@jit
def _charge_all_without_blitz(game: Game) -> None:
    for seat in range(game.rules.players):
        if is_in(game, seat) and seat_score(game, seat) != BLITZ_SCORE:
            game.seats[seat].loss = 1


@jit
def _charge_the_lowest(game: Game) -> None:
    worst = BLITZ_SCORE
    for seat in range(game.rules.players):
        if is_in(game, seat):
            worst = min(worst, seat_score(game, seat))
    losers = 0
    for seat in range(game.rules.players):
        game.seats[seat].loss = is_in(game, seat) & (seat_score(game, seat) == worst)
        losers += game.seats[seat].loss
    if game.ending == Ending.KNOCK and game.seats[game.knocker].loss:
        knocker = game.seats[game.knocker]
        if losers == 1:
            knocker.loss = min(game.rules.knocker_penalty, knocker.lives)
        elif game.rules.knocker_safe_in_tie:
            knocker.loss = 0


@jit
def _void_if_nobody_is_left(game: Game) -> None:
    for seat in range(game.rules.players):
        if game.seats[seat].lives > game.seats[seat].loss:
            return
    for seat in range(game.rules.players):
        game.seats[seat].loss = 0


@jit
def _pay_round_rewards(game: Game) -> None:
    lost = 0
    for seat in range(game.rules.players):
        lost += game.seats[seat].loss
    mean_loss = lost / players_in(game)
    for seat in range(game.rules.players):
        if is_in(game, seat):
            game.seats[seat].reward += mean_loss - game.seats[seat].loss


@jit
def _take_lives(game: Game) -> None:
    for index in range(game.rules.players):
        seat = game.seats[index]
        seat.lives -= seat.loss
        if (seat.loss > 0) & (seat.lives == 0):
            seat.finished = True
            if not game.rules.round_rewards:
                seat.reward -= 1 / (game.rules.players - 1)


@jit
def _end_episode(game: Game) -> None:
    game.phase = Phase.OVER
    if not is_in(game, game.turn):
        game.turn = next_in(game, game.turn)
    for seat in range(game.rules.players):
        if is_in(game, seat):
            game.seats[seat].finished = True
            if not game.rules.round_rewards:
                game.seats[seat].reward += 1


@jit
def end_round(game: Game, ending: Ending) -> None:
    game.ending = ending
    game.round_over = True
    if ending == Ending.BLITZ:
        _charge_all_without_blitz(game)
    else:
        _charge_the_lowest(game)
    _void_if_nobody_is_left(game)
    if game.rules.round_rewards:
        _pay_round_rewards(game)
    _take_lives(game)
    game.phase = Phase.SHOWN
    if game.rules.single_round or players_in(game) == 1:
        _end_episode(game)
