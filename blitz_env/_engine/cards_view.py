"""The `cards-v0` view: everything one seat may know, and the way back to a game."""

from collections import namedtuple
from typing import Any, NamedTuple

from .bits import gatherer, lowest, spreader
from .cards import ALL_CARDS, DECK, HAND, NO_CARD, gather_cards, only, spread_cards
from .jit import inlined, jit, kernel
from .rows import writer
from .seats import clockwise, is_in, next_in
from .state import ACTIONS, NOBODY, Array, Game, Games, Phase

MAX_TOKENS = 99
MAX_LAPS = 120
MAX_STOCK = DECK - 2 * HAND - 1
PHASES = 3


class Field(NamedTuple):
    name: str
    size: int
    per_seat: bool
    high: float
    meaning: str


FIELDS = (
    Field("hand", DECK, False, 1, "the cards this seat holds"),
    Field("discard_top", DECK, False, 1, "the top discard; empty between a take and its discard"),
    Field("taken", DECK, False, 1, "the card just taken, until its taker discards"),
    Field("buried", DECK, False, 1, "the discards under the top one"),
    Field("reshuffled", DECK, False, 1, "the cards that went into this round's last reshuffle"),
    Field("phase", PHASES, False, 1, "one-hot: choosing, discarding, episode over"),
    Field("stock_size", 1, False, MAX_STOCK, "the number of cards in the stock"),
    Field("lap", 1, False, MAX_LAPS + 1, "the turns this seat has finished this round"),
    Field("tokens", 1, True, MAX_TOKENS, "tokens left: 0 on your face, and when out"),
    Field("in_play", 1, True, 1, "who is still in"),
    Field("dealer", 1, True, 1, "who dealt"),
    Field("to_act", 1, True, 1, "whose turn it is"),
    Field("knocker", 1, True, 1, "who knocked"),
    Field("known", DECK, True, 1, "the cards each seat took in full view and still holds"),
    Field("discarded", DECK, True, 1, "the cards each seat has discarded this round"),
    Field("passed", DECK, True, 1, "the top discards each seat left, by drawing or knocking"),
)


def _sizes_before(stop: int, per_seat: bool) -> int:
    return sum(field.size for field in FIELDS[:stop] if field.per_seat == per_seat)


# A field starts at `(shared, per_seat)`, meaning shared + per_seat * players.
AT: Any = namedtuple("Starts", [field.name for field in FIELDS])(
    *[(_sizes_before(stop, False), _sizes_before(stop, True)) for stop in range(len(FIELDS))]
)
SHARED_WIDTH = _sizes_before(len(FIELDS), False)
SEAT_WIDTH = _sizes_before(len(FIELDS), True)

spread_actions = spreader(ACTIONS)
gather_actions = gatherer(ACTIONS)


@jit
def field_start(field: tuple[int, int], players: int) -> int:
    return field[0] + field[1] * (players & 0xFF)  # so LLVM knows that it is not negative


@inlined
def write_cards_view(game: Game, seat: int, out: Array) -> None:
    players, playing = game.rules.players, is_in(game, seat)
    phase, dealer, knocker = game.phase, game.dealer, game.knocker
    to_act = NOBODY if phase == Phase.OVER else game.turn
    spread_cards(out, field_start(AT.hand, players), game.seats[seat].hand * playing)
    spread_cards(out, field_start(AT.discard_top, players), only(game.top))
    spread_cards(out, field_start(AT.taken, players), only(game.taken))
    spread_cards(out, field_start(AT.buried, players), game.buried)
    spread_cards(out, field_start(AT.reshuffled, players), game.reshuffled)
    for each in range(PHASES):
        out[field_start(AT.phase, players) + each] = phase == each
    out[field_start(AT.stock_size, players)] = game.stock_size
    out[field_start(AT.lap, players)] = game.seats[seat].turns * playing
    for place in range(players):
        index, cards = clockwise(game, seat, place), DECK * place
        other, playing = game.seats[index], is_in(game, index)
        out[field_start(AT.tokens, players) + place] = other.lives - playing
        out[field_start(AT.in_play, players) + place] = playing
        out[field_start(AT.dealer, players) + place] = playing & (index == dealer)
        out[field_start(AT.to_act, players) + place] = index == to_act
        out[field_start(AT.knocker, players) + place] = playing & (index == knocker)
        spread_cards(out, field_start(AT.known, players) + cards, other.known * playing)
        spread_cards(out, field_start(AT.discarded, players) + cards, other.discarded * playing)
        spread_cards(out, field_start(AT.passed, players) + cards, other.passed * playing)


@inlined
def _write(game: Game, seat: int, actions: int, out: Array, mask: Array) -> None:
    write_cards_view(game, seat, out)
    spread_actions(mask, 0, actions)


WRITER = writer(_write)


@jit
def _read_card(row: Array, start: int) -> int:
    cards = gather_cards(row, start)
    return lowest(cards) if cards else NO_CARD


@jit
def _read_seat(row: Array, place: int, game: Game) -> None:
    players, seat = game.rules.players, game.seats[place]
    playing = row[field_start(AT.in_play, players) + place] != 0
    seat.lives = (row[field_start(AT.tokens, players) + place] + 1) * playing
    seat.hand = seat.known = gather_cards(row, field_start(AT.known, players) + DECK * place)
    seat.discarded = gather_cards(row, field_start(AT.discarded, players) + DECK * place)
    seat.passed = gather_cards(row, field_start(AT.passed, players) + DECK * place)
    seat.turns = seat.loss = seat.reward = 0
    seat.finished = False
    if row[field_start(AT.dealer, players) + place]:
        game.dealer = place
    if row[field_start(AT.to_act, players) + place]:
        game.turn = place
    if row[field_start(AT.knocker, players) + place]:
        game.knocker = place


@jit
def _infer_turns(game: Game, own_turns: int) -> None:
    """Seats from the dealer's left up to the one to act have had one turn more than the rest."""
    seat = next_in(game, game.dealer)
    for _ in range(game.rules.players):
        if seat == game.turn:
            break
        game.seats[seat].turns = 1
        seat = next_in(game, seat)
    full_laps = own_turns - game.seats[0].turns
    for seat in range(game.rules.players):
        game.seats[seat].turns += full_laps * is_in(game, seat)


@jit
def read_cards_view(row: Array, game: Game) -> None:
    """Fill `game`, whose rules are set, with the observer in seat 0 and no hidden card placed."""
    players = game.rules.players
    game.dealer = game.turn = game.turns_logged = 0
    game.knocker = NOBODY
    for place in range(players):
        _read_seat(row, place, game)
    game.seats[0].hand = gather_cards(row, field_start(AT.hand, players))
    game.top = _read_card(row, field_start(AT.discard_top, players))
    game.taken = _read_card(row, field_start(AT.taken, players))
    game.buried = gather_cards(row, field_start(AT.buried, players))
    game.reshuffled = gather_cards(row, field_start(AT.reshuffled, players))
    game.phase = Phase.CHOOSE
    for phase in range(PHASES):
        if row[field_start(AT.phase, players) + phase]:
            game.phase = phase
    game.stock_size = row[field_start(AT.stock_size, players)]
    game.round_over = False
    _infer_turns(game, row[field_start(AT.lap, players)])


@kernel
def read_views(views: Array, games: Games) -> None:
    for row in range(len(views)):
        read_cards_view(views[row], games[row])


@jit
def unseen_by(game: Game, seat: int) -> int:
    """The cards that, for all this seat knows, are in the stock or hidden in other hands."""
    seen = game.seats[seat].hand | only(game.top) | game.buried
    for other in range(game.rules.players):
        seen |= game.seats[other].known
    return game.rules.pack & ~seen


@jit
def drawable_by(game: Game, seat: int) -> int:
    """The cards that, for all this seat knows, could be in the stock."""
    return unseen_by(game, seat) & (game.reshuffled if game.reshuffled else ALL_CARDS)
