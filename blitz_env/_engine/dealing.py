"""Shuffling and dealing. Chance depends on the game's key, match and round, never on the play."""

from typing import Any

from .bits import count, lowest
from .cards import BLITZ, HAND, NO_CARD, value, without_lowest
from .jit import inlined, jit
from .rng import below, branch, shuffle
from .scoring import end_round
from .seats import next_in, players_in
from .state import NOBODY, Ending, Game, Phase

_FIRST_DEALER = -1  # a branch of the match's stream that no round has


@jit
def _match_key(game: Game) -> Any:
    return branch(game.key, game.match)


@jit
def shuffle_stock(game: Game) -> None:
    round_key = branch(_match_key(game), game.round)
    shuffle(game.stock, game.stock_size, branch(round_key, game.reshuffles))


@jit
def _shuffle_deck(game: Game) -> None:
    stack(game, game.rules.pack)
    game.reshuffles = 0
    shuffle_stock(game)


@jit
def stack(game: Game, cards: int) -> None:
    """Make these cards the stock, in order."""
    game.stock_size = count(cards)
    for height in range(count(cards)):
        game.stock[height] = lowest(cards)
        cards = without_lowest(cards)


@jit
def reshuffle(game: Game) -> None:
    game.reshuffled = game.buried
    game.buried = 0
    game.reshuffles += 1
    stack(game, game.reshuffled)
    shuffle_stock(game)


@jit
def pop_stock(game: Game) -> int:
    game.stock_size -= 1
    return int(game.stock[game.stock_size])


@jit
def choose_dealer(game: Game) -> None:
    """Any seat still in, with equal chances."""
    game.dealer = game.rules.players - 1
    for _ in range(1 + below(branch(_match_key(game), _FIRST_DEALER), players_in(game))):
        game.dealer = next_in(game, game.dealer)


@jit
def prepare_match(game: Game) -> None:
    """Hand out the tokens, choose a dealer and shuffle. The caller may rig these, then deals."""
    for index in range(game.rules.players):
        seat = game.seats[index]
        seat.lives = game.rules.tokens + 1
        seat.reward = 0
        seat.finished = False
    game.round_over = False
    game.round = 0
    choose_dealer(game)
    _shuffle_deck(game)


@jit
def prepare_round(game: Game) -> None:
    """Pass the deal and shuffle."""
    game.round += 1
    game.dealer = next_in(game, game.dealer)
    _shuffle_deck(game)


@jit
def _clear_table(game: Game) -> None:
    for index in range(game.rules.players):
        seat = game.seats[index]
        seat.hand = seat.known = seat.discarded = seat.passed = 0
        seat.turns = seat.loss = 0
    game.buried = game.reshuffled = game.turns_logged = 0
    game.taken = NO_CARD
    game.knocker = NOBODY


@jit
def deal(game: Game) -> None:
    _clear_table(game)
    seat = game.dealer
    for _ in range(HAND * players_in(game)):
        seat = next_in(game, seat)
        game.seats[seat].hand |= 1 << pop_stock(game)
    game.top = pop_stock(game)
    game.turn = next_in(game, game.dealer)
    game.phase = Phase.CHOOSE
    for seat in range(game.rules.players):
        if value(game.seats[seat].hand) == BLITZ:
            end_round(game, Ending.BLITZ)
            return


@inlined
def deal_on(game: Game) -> None:
    """After a scored round, deal until somebody has a decision or the episode is over."""
    while game.phase == Phase.SHOWN:
        prepare_round(game)
        deal(game)
