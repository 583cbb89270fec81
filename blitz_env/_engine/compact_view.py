"""The compact view: features of what one seat knows, scaled to about -1 to 1.

It reads only the rules and what the cards view shows, and skips seats that are out. In `compact-v1`
values and odds count three of a kind where the rules do. In `compact-v0` they never do.

A feature is a flag, or a pair of whole numbers `(amount, unit)` that stands for their ratio.
"""

from typing import NamedTuple

import numpy as np

from .bits import count, highest, lowest, put_ratios
from .cards import (
    ALL_RANKS,
    BLITZ,
    BLITZ_SCORE,
    DECK,
    HALVES,
    HAND,
    NO_CARD,
    RANKS,
    SUITS,
    best_points,
    only,
    points_of,
    ranks_in,
    ranks_of,
    score,
    suit_of,
    suit_total,
    total_points,
    value,
    without_lowest,
)
from .cards_view import Field, drawable_by, read_cards_view
from .draws import count_draws, score_with
from .jit import inlined, jit, kernel
from .rows import writer
from .seats import clockwise, is_in
from .state import MAX_PLAYERS, NOBODY, Array, Game, Games, Phase
from .suit_order import (
    SLOTS,
    card_in_slot,
    sort_hand,
    suit_at,
    suit_order,
    write_card_actions,
    write_mask,
)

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

_MIDDLING_VALUE, _VALUE_SPREAD = 21, 5
_MIDDLING_SCORE, _SCORE_SPREAD = HALVES * _MIDDLING_VALUE, HALVES * _VALUE_SPREAD
_TYPICAL_POINTS = 10
_TYPICAL_SCORE = HALVES * _TYPICAL_POINTS
_TYPICAL_GAIN = HALVES * 2
_DRAWS_TO_A_GAIN, _DRAWS_TO_A_BLITZ = 4, 20  # typically
_TYPICAL_COUNT = 4
_LAPS_TOLD_APART = 5
_LIVES_TOLD_APART = 4
ONE_HOT_WIDTH = _LAPS_TOLD_APART + _LIVES_TOLD_APART + HAND  # the view starts with these
_BOUND = np.float32(COMPACT_BOUND)
_TENS = 0b0111100000000
_ACE, _ACE_POINTS = RANKS - 1, 11
_BYTE, _PLAYER_WIDTH = 8, 12
# Places of the features that other code reads: in the view, and in each discard's block.
TO_ACT, TO_DISCARD, PLAYERS_IN = 12, 13, 21
DISCARD_WIDTH, DISCARD_POINTS, RANKS_REPEATED = 14, 0, 6


class _Outlook(NamedTuple):
    """What many features need, worked out once."""

    seat: int
    three_of_a_kind: int  # its score; 0 if it is worth nothing special
    pool: int  # the cards that a draw could bring
    others: int  # the set of opponents still in, each by its steps clockwise from `seat`
    left: int
    right: int
    most_known: int  # a byte a suit: the most that any opponent is known to hold in it
    collectors: int  # a byte a suit: how many opponents are known to hold any of it


@jit
def _by_suit(packed: int, suit: int) -> int:
    return packed >> _BYTE * suit & (1 << _BYTE) - 1


@inlined
def _look_round(game: Game, seat: int, three_of_a_kind: int) -> _Outlook:
    others = most_known = collectors = 0
    for steps in range(1, game.rules.players):
        other = clockwise(game, seat, steps)
        if is_in(game, other):
            others |= 1 << steps
            for suit in range(SUITS):
                total = suit_total(game.seats[other].known, suit)
                most_known += max(total - _by_suit(most_known, suit), 0) << _BYTE * suit
                collectors += (total > 0) << _BYTE * suit
    left = clockwise(game, seat, lowest(others) if others else 0)
    right = clockwise(game, seat, highest(others | 1))
    pool = drawable_by(game, seat)
    return _Outlook(seat, three_of_a_kind, pool, others, left, right, most_known, collectors)


@jit
def scaled_value(points: float) -> float:
    return (points - _MIDDLING_VALUE) / _VALUE_SPREAD


@jit
def _best_card(ranks: int) -> tuple[int, int]:
    return best_points(ranks), _TYPICAL_POINTS


@jit
def _mean_card(cards: int) -> tuple[int, int]:
    total = 0
    for suit in range(SUITS):
        total += suit_total(cards, suit)
    return total, max(count(cards), 1) * _TYPICAL_POINTS


@inlined
def _best_suit(cards: int) -> int:
    """All cards of whichever suits are worth most here; none for the empty set."""
    best, suits = max(value(cards), 1), 0
    for suit in range(SUITS):
        suits |= (ALL_RANKS << RANKS * suit) * (suit_total(cards, suit) == best)
    return suits


@inlined
def _turns_until(game: Game, me: _Outlook, target: int) -> int:
    """How many seats still in play after this one and before `target`."""
    steps = target - me.seat + game.rules.players * (target <= me.seat)
    return count(me.others & (1 << steps) - 1)


@inlined
def _put_one_hot(out: Array, at: int, size: int, index: int) -> int:
    """Indexes past the end share the last place."""
    for place in range(size):
        out[at + place] = 0
    out[at + min(max(index, 0), size - 1)] = 1
    return at + size


@inlined
def _write_round(game: Game, me: _Outlook, out: Array, at: int) -> int:
    turns, lives = game.seats[me.seat].turns, game.seats[me.seat].lives
    playing, knocked = 1 + count(me.others), game.knocker != NOBODY
    still_to_play = knocked * _turns_until(game, me, game.knocker)
    before_dealer = (me.seat != game.dealer) * (1 + _turns_until(game, me, game.dealer))
    at = _put_one_hot(out, at, _LAPS_TOLD_APART, turns)
    at = _put_one_hot(out, at, _LIVES_TOLD_APART, lives - 1)
    at = _put_one_hot(out, at, HAND, playing - 2)
    features = (
        game.turn == me.seat,
        game.phase == Phase.DISCARD,
        game.taken != NO_CARD,
        knocked,
        knocked & (still_to_play == 0),
        (still_to_play, playing),
        (before_dealer, playing - 1),
        (turns, _TYPICAL_COUNT),
        (lives, _TYPICAL_COUNT),
        (2 * playing, MAX_PLAYERS),
        (2, playing),
        (game.stock_size, DECK),
        game.reshuffled != 0,
    )
    return put_ratios(out, at, features)


@inlined
def _write_hand(game: Game, me: _Outlook, out: Array, at: int) -> int:
    """The hand as it stands, and with the top discard. Zeros while it has four cards."""
    hand, draws = game.seats[me.seat].hand, max(count(me.pool), 1)
    choosing = (count(hand) == HAND) & (game.top != NO_CARD)
    now = choosing * score(hand, me.three_of_a_kind)
    with_top = choosing * score_with(hand, game.top, me.three_of_a_kind)
    drawing_gains = choosing * count_draws(hand, me.pool, me.three_of_a_kind)[0]
    points = now // HALVES
    features = (
        points >= 13,
        points >= 16,
        points >= 19,
        points >= 21,
        points >= 23,
        points >= 25,
        points >= 27,
        points >= 29,
        (choosing * (now - _MIDDLING_SCORE), _SCORE_SPREAD),
        (choosing * (with_top - _MIDDLING_SCORE), _SCORE_SPREAD),
        (with_top - now, _SCORE_SPREAD),
        with_top > now,
        with_top == BLITZ_SCORE,
        ((with_top - now) * draws - drawing_gains, draws * _SCORE_SPREAD),
    )
    return put_ratios(out, at, features)


@inlined
def _write_discards(game: Game, me: _Outlook, slots: int, out: Array, at: int) -> int:
    """What letting go of each of four cards leaves this seat, and offers the next.

    With three cards in hand, the top discard stands in as the fourth.
    """
    hand, known, left = game.seats[me.seat].hand, game.seats[me.seat].known, game.seats[me.left]
    left_known, left_refused = left.known, left.discarded | left.passed
    left_collects, draws = _best_suit(left_known), max(count(me.pool), 1)
    spare = max(game.top, game.taken)
    cards = hand | only(spare) * (count(hand) != SLOTS)
    for slot in range(SLOTS):
        card = card_in_slot(slots, slot)
        card = spare if card == NO_CARD else card
        kept, suit, points = cards & ~only(card), suit_of(card), points_of(card)
        kept_score, refused = score(kept, me.three_of_a_kind), ranks_in(left_refused, suit)
        gained, helpful, winning = count_draws(kept, me.pool, me.three_of_a_kind)
        features = (
            (points, _TYPICAL_POINTS),
            (kept_score - _MIDDLING_SCORE, _SCORE_SPREAD),
            kept_score == BLITZ_SCORE,
            (gained, draws * _TYPICAL_GAIN),
            (helpful * _DRAWS_TO_A_GAIN, draws),
            (winning * _DRAWS_TO_A_BLITZ, draws),
            (HAND - count(ranks_of(kept)), 2),
            known & only(card) != 0,
            (suit_total(left_known, suit), _TYPICAL_POINTS),
            (points * (left_collects & only(card) != 0), _TYPICAL_POINTS),
            score_with(left_known, card, me.three_of_a_kind) == BLITZ_SCORE,
            _best_card(refused),
            best_points(refused) >= points,
            (_by_suit(me.most_known, suit), _TYPICAL_POINTS),
        )
        at = put_ratios(out, at, features)
    return at


@inlined
def _write_suit(game: Game, me: _Outlook, suit: int, out: Array, at: int) -> int:
    own, left, right = game.seats[me.seat], game.seats[me.left], game.seats[me.right]
    held, live = ranks_in(own.hand, suit), ranks_in(me.pool, suit)
    discarded, passed = ranks_in(left.discarded, suit), ranks_in(left.passed, suit)
    features = (
        (total_points(held), 2 * _TYPICAL_POINTS),
        (count(held), HAND),
        (suit_total(own.known, suit), _TYPICAL_POINTS),
        _best_card(ranks_in(only(game.top), suit)),
        (count(live & _TENS), _TYPICAL_COUNT),
        live >> _ACE,
        (suit_total(left.known, suit), _TYPICAL_POINTS),
        _best_card(discarded),
        _best_card(passed),
        (count(discarded | passed), _TYPICAL_COUNT),
        (suit_total(right.known, suit), _TYPICAL_POINTS),
        (_by_suit(me.collectors, suit), count(me.others)),
    )
    return put_ratios(out, at, features)


@inlined
def _write_player(game: Game, me: _Outlook, index: int, out: Array, at: int) -> int:
    """The signs of how strong a hand is."""
    seat = game.seats[index]
    collected = _best_suit(seat.known)
    features = (
        (min(seat.lives, 2 * _LIVES_TOLD_APART), _TYPICAL_COUNT),
        seat.lives == 1,
        index == game.knocker,
        (score(seat.known, me.three_of_a_kind), _TYPICAL_SCORE),
        (count(seat.known & collected), 2),
        (count(seat.known & ~collected), 2),
        (count(seat.passed), _TYPICAL_COUNT),
        _best_card(ranks_of(seat.discarded)),
        _mean_card(seat.discarded),
        _best_card(ranks_of(seat.passed)),
        _best_card(ranks_of(seat.discarded & collected)),
        _best_card(ranks_of(seat.passed & collected)),
    )
    return put_ratios(out, at, features)


@inlined
def _write_players(game: Game, me: _Outlook, out: Array, at: int) -> int:
    at = _write_player(game, me, me.left, out, at)
    if me.right == me.left:
        for place in range(_PLAYER_WIDTH):
            out[at + place] = out[at + place - _PLAYER_WIDTH]
    else:
        _write_player(game, me, me.right, out, at)
    third = me.seat if game.knocker == NOBODY else game.knocker
    return _write_player(game, me, third, out, at + _PLAYER_WIDTH)


@inlined
def _write_field(game: Game, me: _Outlook, out: Array, at: int) -> int:
    """All the opponents together."""
    lives = on_face = unknown = strong = most_lives = most_known = 0
    least_known, lowest_discards = BLITZ_SCORE, BLITZ
    own, others, opponents = game.seats[me.seat], me.others, count(me.others)
    while others:
        other = game.seats[clockwise(game, me.seat, lowest(others))]
        known = score(other.known, me.three_of_a_kind)
        lives += other.lives
        on_face += other.lives == 1
        most_lives = max(most_lives, other.lives)
        unknown += known == 0
        strong += known > HALVES * _ACE_POINTS
        least_known, most_known = min(least_known, known), max(most_known, known)
        lowest_discards = min(lowest_discards, best_points(ranks_of(other.discarded)))
        others = without_lowest(others)
    features = (
        (own.lives * opponents - lives, 2 * opponents),
        (own.lives - most_lives, 2),
        (on_face, opponents),
        (unknown, opponents),
        (unknown, _TYPICAL_COUNT),
        (strong, opponents),
        (least_known, _TYPICAL_SCORE),
        (most_known, _TYPICAL_SCORE),
        (lowest_discards, _TYPICAL_POINTS),
        _best_card(ranks_of(only(game.top))),
        _mean_card(game.buried),
        (count(game.buried), 2 * _TYPICAL_POINTS),
        (score(own.known, me.three_of_a_kind), _TYPICAL_SCORE),
    )
    return put_ratios(out, at, features)


@inlined
def write_compact_view(game: Game, seat: int, three_of_a_kind: int, out: Array) -> int:
    """All zeros for a seat whose episode is over. Returns the sorted hand."""
    hand, order = game.seats[seat].hand, suit_order(game, seat)
    slots = sort_hand(hand, order)
    if not is_in(game, seat) or game.phase == Phase.OVER:
        for at in range(COMPACT_WIDTH):
            out[at] = 0
        return slots
    me = _look_round(game, seat, three_of_a_kind)
    at = _write_round(game, me, out, 0)
    at = _write_hand(game, me, out, at)
    at = _write_discards(game, me, slots, out, at)
    for place in range(SUITS):
        at = _write_suit(game, me, suit_at(order, place), out, at)
    at = _write_players(game, me, out, at)
    _write_field(game, me, out, at)
    for at in range(COMPACT_WIDTH):
        out[at] = min(max(out[at], -_BOUND), _BOUND)
    return slots


@inlined
def _write(game: Game, seat: int, actions: int, out: Array, mask: Array) -> None:
    write_mask(write_compact_view(game, seat, game.rules.three_of_a_kind_score, out), actions, mask)


@inlined
def _write_v0(game: Game, seat: int, actions: int, out: Array, mask: Array) -> None:
    write_mask(write_compact_view(game, seat, 0, out), actions, mask)


WRITER, WRITER_V0 = writer(_write), writer(_write_v0)


@kernel
def convert_views(
    follow_rules: bool, views: Array, scratch: Games, out: Array, card_actions: Array
) -> None:
    """Cards views as compact ones, and the card action behind each compact action."""
    game = scratch[0]
    three_of_a_kind = game.rules.three_of_a_kind_score * follow_rules
    for row in range(len(views)):
        read_cards_view(views[row], game)
        slots = write_compact_view(game, 0, three_of_a_kind, out[row])
        write_card_actions(slots, card_actions[row])
