"""A turn: which moves are legal, and what they do."""

from .cards import BLITZ, NO_CARD, lowest_card, only, value
from .dealing import pop_stock, reshuffle
from .jit import inlined, jit
from .scoring import end_round
from .seats import next_in
from .state import DRAW, FIRST_DISCARD, KNOCK, NOBODY, TAKE, TURNS_KEPT, Ending, Game, Phase, Turn

FORCED_MOVE = 1 << DRAW


@jit
def may_knock(game: Game) -> bool:
    allowed = game.rules.first_lap_knock | (game.seats[game.turn].turns > 0)
    return allowed & (game.knocker == NOBODY)


@jit
def legal_actions(game: Game) -> int:
    """The set of actions open to the seat whose turn it is."""
    if game.phase > Phase.DISCARD:
        return FORCED_MOVE
    discards = (game.seats[game.turn].hand & ~only(game.taken)) << FIRST_DISCARD
    choices = 1 << DRAW | 1 << TAKE | may_knock(game) << KNOCK
    # Multiplied, since a processor cannot guess which phase the next game is in.
    return discards * (game.phase == Phase.DISCARD) | choices * (game.phase == Phase.CHOOSE)


@jit
def replacement(legal: int) -> int:
    """What stands in for an illegal action: draw, or discard the lowest card."""
    if legal & 1 << DRAW:
        return DRAW
    return FIRST_DISCARD + lowest_card(legal >> FIRST_DISCARD)


@jit
def _show_hands(game: Game) -> None:
    end_round(game, Ending.SHOWDOWN if game.knocker == NOBODY else Ending.KNOCK)


@inlined
def _end_turn(game: Game) -> None:
    player = game.seats[game.turn]
    player.turns += 1
    game.turn = next_in(game, game.turn)
    game.phase = Phase.CHOOSE
    laps_are_up = game.knocker == NOBODY and game.seats[game.turn].turns >= game.rules.max_laps
    if value(player.hand) == BLITZ:
        end_round(game, Ending.BLITZ)
    elif game.turn == game.knocker or laps_are_up:
        _show_hands(game)
    elif game.stock_size == 0:
        if game.rules.reshuffles:
            reshuffle(game)
        else:
            _show_hands(game)


@jit
def logged_turn(game: Game, number: int) -> Turn:
    """The log fills from its end, so that a short round's turns share the game's cache lines."""
    return game.log[TURNS_KEPT - 1 - number % TURNS_KEPT]


@jit
def log_turn(game: Game, seat: int, move: int, card: int) -> None:
    entry = logged_turn(game, game.turns_logged)
    entry.seat, entry.move, entry.card = seat, move, card
    game.turns_logged += 1


@jit
def _draw(game: Game) -> None:
    player = game.seats[game.turn]
    player.passed |= 1 << game.top
    player.hand |= 1 << pop_stock(game)
    game.phase = Phase.DISCARD


@jit
def _take(game: Game) -> None:
    player = game.seats[game.turn]
    player.hand |= 1 << game.top
    player.known |= 1 << game.top
    game.taken = game.top
    game.top = NO_CARD
    game.phase = Phase.DISCARD


@jit
def _knock(game: Game) -> None:
    game.seats[game.turn].passed |= 1 << game.top
    game.knocker = game.turn
    log_turn(game, game.turn, KNOCK, NO_CARD)


@jit
def _discard(game: Game, card: int) -> None:
    player = game.seats[game.turn]
    player.hand &= ~(1 << card)
    player.known &= ~(1 << card)
    player.discarded |= 1 << card
    log_turn(game, game.turn, DRAW if game.taken == NO_CARD else TAKE, card)
    game.buried |= only(game.top)
    game.top = card
    game.taken = NO_CARD


@inlined
def play(game: Game, action: int) -> None:
    """Make a legal move. A round that it ends stays on the table until `deal_on`."""
    if game.phase == Phase.OVER:
        return
    if action == DRAW:
        _draw(game)
    elif action == TAKE:
        _take(game)
    else:
        if action == KNOCK:
            _knock(game)
        else:
            _discard(game, action - FIRST_DISCARD)
        _end_turn(game)
