"""The `compact-v0` view: features of what one seat knows, scaled to about -1 to 1.

It reads only the pack and what the cards view shows, and skips seats that are out.
"""

from typing import Any

from .bits import count, highest
from .cards import (
    BLITZ,
    CARD_POINTS,
    DECK,
    HAND,
    NO_CARD,
    RANK_POINTS,
    RANKS,
    SUITS,
    only,
    ranks_in,
    ranks_of,
    suit_total,
    value,
)
from .cards_view import Field, drawable_by, read_cards_view
from .draws import draw_odds, value_with
from .jit import inlined, jit, kernel
from .rows import writer
from .seats import clockwise, is_in, next_in, players_in
from .state import MAX_PLAYERS, NOBODY, Array, Game, Games, Phase
from .suit_order import SLOTS, card_in_slot, suit_at, suit_order, write_card_actions, write_mask

COMPACT_BOUND = 5.0
FIELDS = (
    Field("round", 25, False, COMPACT_BOUND, "the lap, lives, players in, the phase and a knock"),
    Field("hand", 14, False, COMPACT_BOUND, "its value now, with the top discard and after a draw"),
    Field("discards", 56, False, COMPACT_BOUND, "what each of four discards leaves and offers"),
    Field("suits", 48, False, COMPACT_BOUND, "who holds and wants each suit, and what is left"),
    Field("players", 36, False, COMPACT_BOUND, "signs of the neighbours' and knocker's strength"),
    Field("field", 13, False, COMPACT_BOUND, "all the opponents together, and the discard pile"),
)
COMPACT_WIDTH = sum(field.size for field in FIELDS)

_MIDDLING_VALUE, _VALUE_SPREAD = 21.0, 5.0
_TYPICAL_POINTS = 10.0
_TYPICAL_GAIN = 2.0
_TYPICAL_CHANCE_OF_GAIN = 0.25
_TYPICAL_CHANCE_OF_BLITZ = 0.05
_TYPICAL_COUNT = 4.0
_LAPS_TOLD_APART = 5
_LIVES_TOLD_APART = 4
ONE_HOT_WIDTH = _LAPS_TOLD_APART + _LIVES_TOLD_APART + HAND  # the view starts with these
_VALUE_STEPS = (13, 16, 19, 21, 23, 25, 27, 29)
_TENS = 0b0111100000000
_ACE = RANKS - 1


@inlined
def _put(out: Array, at: int, features: tuple[Any, ...]) -> int:
    for feature in features:
        out[at] = min(max(feature, -COMPACT_BOUND), COMPACT_BOUND)
        at += 1
    return at


@inlined
def _put_one_hot(out: Array, at: int, size: int, index: int) -> int:
    """Indexes past the end share the last place."""
    for place in range(size):
        out[at + place] = place == min(index, size - 1)
    return at + size


@jit
def _flag(condition: Any) -> float:
    return 1.0 if condition else 0.0


@jit
def scaled_value(points: int) -> float:
    return (points - _MIDDLING_VALUE) / _VALUE_SPREAD


@jit
def _best_rank(ranks: int) -> float:
    return RANK_POINTS[highest(ranks)] / _TYPICAL_POINTS if ranks else 0.0


@jit
def _best_suit(cards: int) -> int:
    """All cards of whichever suits are worth most here; none for the empty set."""
    suits = 0
    for suit in range(SUITS):
        if cards and suit_total(cards, suit) == value(cards):
            suits |= (1 << RANKS) - 1 << RANKS * suit
    return suits


@jit
def _turns_until(game: Game, seat: int, target: int) -> int:
    """How many seats still in play after `seat` and before `target`."""
    between = 0
    for steps in range(1, game.rules.players):
        other = clockwise(game, seat, steps)
        if other == target:
            break
        between += is_in(game, other)
    return between


@jit
def previous_in(game: Game, seat: int) -> int:
    for steps in range(game.rules.players - 1, 0, -1):
        if is_in(game, clockwise(game, seat, steps)):
            return clockwise(game, seat, steps)
    return seat


@inlined
def _write_round(game: Game, seat: int, out: Array, at: int) -> int:
    me, playing, knocked = game.seats[seat], players_in(game), game.knocker != NOBODY
    still_to_play = _turns_until(game, seat, game.knocker) if knocked else 0
    before_dealer = 0 if seat == game.dealer else 1 + _turns_until(game, seat, game.dealer)
    at = _put_one_hot(out, at, _LAPS_TOLD_APART, me.turns)
    at = _put_one_hot(out, at, _LIVES_TOLD_APART, me.lives - 1)
    at = _put_one_hot(out, at, HAND, playing - 2)
    features = (
        _flag(game.turn == seat),
        _flag(game.phase == Phase.DISCARD),
        _flag(game.taken != NO_CARD),
        _flag(knocked),
        _flag(knocked and still_to_play == 0),
        still_to_play / playing,
        before_dealer / (playing - 1),
        me.turns / _TYPICAL_COUNT,
        me.lives / _TYPICAL_COUNT,
        2 * playing / MAX_PLAYERS,
        2 / playing,
        game.stock_size / DECK,
        _flag(game.reshuffled),
    )
    return _put(out, at, features)


@inlined
def _write_hand(game: Game, seat: int, pool: int, out: Array, at: int) -> int:
    """The hand as it stands, and with the top discard. Zeros while it has four cards."""
    hand = game.seats[seat].hand
    choosing = _flag(count(hand) == HAND and game.top != NO_CARD)
    now = value(hand)
    with_top = value_with(hand, game.top) if choosing else now
    for step in _VALUE_STEPS:
        out[at] = choosing * (now >= step)
        at += 1
    features = (
        choosing * scaled_value(now),
        choosing * scaled_value(with_top),
        (with_top - now) / _VALUE_SPREAD,
        _flag(with_top > now),
        choosing * (with_top == BLITZ),
        choosing * (with_top - now - draw_odds(hand, pool)[0]) / _VALUE_SPREAD,
    )
    return _put(out, at, features)


@jit
def _others_interest(game: Game, seat: int, suit: int) -> tuple[float, float]:
    """The most that any opponent is known to hold in a suit, and how many of them collect it."""
    most = collectors = 0
    for other in range(game.rules.players):
        if other != seat and is_in(game, other):
            total = suit_total(game.seats[other].known, suit)
            most = max(most, total)
            collectors += total > 0
    return most / _TYPICAL_POINTS, collectors / (players_in(game) - 1)


@inlined
def _write_discard(
    game: Game, seat: int, cards: int, card: int, pool: int, out: Array, at: int
) -> int:
    """What letting go of one of four cards leaves this seat, and offers the next."""
    kept, suit, points = cards & ~only(card), card // RANKS, CARD_POINTS[card]
    gain, chance_of_gain, chance_of_blitz = draw_odds(kept, pool)
    left = game.seats[next_in(game, seat)]
    refused = ranks_in(left.discarded | left.passed, suit)
    features = (
        points / _TYPICAL_POINTS,
        scaled_value(value(kept)),
        _flag(value(kept) == BLITZ),
        gain / _TYPICAL_GAIN,
        chance_of_gain / _TYPICAL_CHANCE_OF_GAIN,
        chance_of_blitz / _TYPICAL_CHANCE_OF_BLITZ,
        (HAND - count(ranks_of(kept))) / 2,
        _flag(game.seats[seat].known & only(card)),
        suit_total(left.known, suit) / _TYPICAL_POINTS,
        points / _TYPICAL_POINTS * _flag(_best_suit(left.known) & only(card)),
        _flag(value_with(left.known, card) == BLITZ),
        _best_rank(refused),
        _flag(refused and RANK_POINTS[highest(refused)] >= points),
        _others_interest(game, seat, suit)[0],
    )
    return _put(out, at, features)


@inlined
def _write_discards(game: Game, seat: int, order: int, pool: int, out: Array, at: int) -> int:
    """One block a slot. With three cards in hand, the top discard stands in as the fourth."""
    hand = game.seats[seat].hand
    spare = max(game.top, game.taken)
    cards = hand if count(hand) == SLOTS else hand | only(spare)
    for slot in range(SLOTS):
        card = card_in_slot(hand, order, slot)
        at = _write_discard(game, seat, cards, spare if card == NO_CARD else card, pool, out, at)
    return at


@inlined
def _write_suit(game: Game, seat: int, suit: int, pool: int, out: Array, at: int) -> int:
    me, left = game.seats[seat], game.seats[next_in(game, seat)]
    right = game.seats[previous_in(game, seat)]
    live = ranks_in(pool, suit)
    features = (
        suit_total(me.hand, suit) / (2 * _TYPICAL_POINTS),
        count(ranks_in(me.hand, suit)) / HAND,
        suit_total(me.known, suit) / _TYPICAL_POINTS,
        _best_rank(ranks_in(only(game.top), suit)),
        count(live & _TENS) / _TYPICAL_COUNT,
        _flag(live >> _ACE),
        suit_total(left.known, suit) / _TYPICAL_POINTS,
        _best_rank(ranks_in(left.discarded, suit)),
        _best_rank(ranks_in(left.passed, suit)),
        count(ranks_in(left.discarded | left.passed, suit)) / _TYPICAL_COUNT,
        suit_total(right.known, suit) / _TYPICAL_POINTS,
        _others_interest(game, seat, suit)[1],
    )
    return _put(out, at, features)


@jit
def _mean_points(cards: int) -> float:
    total = 0
    for suit in range(SUITS):
        total += suit_total(cards, suit)
    return total / max(count(cards), 1) / _TYPICAL_POINTS


@inlined
def _write_player(game: Game, index: int, out: Array, at: int) -> int:
    """The signs of how strong a hand is."""
    seat = game.seats[index]
    collected = _best_suit(seat.known)
    features = (
        min(seat.lives, 2 * _LIVES_TOLD_APART) / _TYPICAL_COUNT,
        _flag(seat.lives == 1),
        _flag(index == game.knocker),
        value(seat.known) / _TYPICAL_POINTS,
        count(seat.known & collected) / 2,
        count(seat.known & ~collected) / 2,
        count(seat.passed) / _TYPICAL_COUNT,
        _best_rank(ranks_of(seat.discarded)),
        _mean_points(seat.discarded),
        _best_rank(ranks_of(seat.passed)),
        _best_rank(ranks_of(seat.discarded & collected)),
        _best_rank(ranks_of(seat.passed & collected)),
    )
    return _put(out, at, features)


@inlined
def _write_field(game: Game, seat: int, out: Array, at: int) -> int:
    """All the opponents together."""
    lives = on_face = unknown = strong = 0
    most_lives, least_known, most_known, lowest_discards = 0, BLITZ, 0, COMPACT_BOUND
    for index in range(game.rules.players):
        other = game.seats[index]
        if index != seat and other.lives:
            lives += other.lives
            on_face += other.lives == 1
            most_lives = max(most_lives, other.lives)
            unknown += other.known == 0
            strong += value(other.known) > RANK_POINTS[_ACE]
            least_known = min(least_known, value(other.known))
            most_known = max(most_known, value(other.known))
            lowest_discards = min(lowest_discards, _best_rank(ranks_of(other.discarded)))
    opponents = players_in(game) - 1
    features = (
        (game.seats[seat].lives - lives / opponents) / 2,
        (game.seats[seat].lives - most_lives) / 2,
        on_face / opponents,
        unknown / opponents,
        unknown / _TYPICAL_COUNT,
        strong / opponents,
        least_known / _TYPICAL_POINTS,
        most_known / _TYPICAL_POINTS,
        lowest_discards,
        _best_rank(ranks_of(only(game.top))),
        _mean_points(game.buried),
        count(game.buried) / (2 * _TYPICAL_POINTS),
        value(game.seats[seat].known) / _TYPICAL_POINTS,
    )
    return _put(out, at, features)


@jit
def write_compact_view(game: Game, seat: int, order: int, out: Array) -> None:
    """All zeros for a seat whose episode is over."""
    if not is_in(game, seat) or game.phase == Phase.OVER:
        for at in range(COMPACT_WIDTH):
            out[at] = 0
        return
    pool = drawable_by(game, seat)
    at = _write_round(game, seat, out, 0)
    at = _write_hand(game, seat, pool, out, at)
    at = _write_discards(game, seat, order, pool, out, at)
    for place in range(SUITS):
        at = _write_suit(game, seat, suit_at(order, place), pool, out, at)
    at = _write_player(game, next_in(game, seat), out, at)
    at = _write_player(game, previous_in(game, seat), out, at)
    at = _write_player(game, seat if game.knocker == NOBODY else game.knocker, out, at)
    _write_field(game, seat, out, at)


@jit
def _write(game: Game, seat: int, actions: int, out: Array, mask: Array) -> None:
    order = suit_order(game, seat)
    write_compact_view(game, seat, order, out)
    write_mask(game.seats[seat].hand, order, actions, mask)


WRITER = writer(_write)


@kernel
def convert_views(views: Array, scratch: Games, out: Array, card_actions: Array) -> None:
    """Cards views as compact ones, and the card action behind each compact action."""
    game = scratch[0]
    for row in range(len(views)):
        read_cards_view(views[row], game)
        order = suit_order(game, 0)
        write_compact_view(game, 0, order, out[row])
        write_card_actions(game.seats[0].hand, order, card_actions[row])
