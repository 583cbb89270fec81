"""The compact view's canonical order of suits and cards, and its seven actions."""

import itertools

import numpy as np

from .bits import comparer, highest, table
from .cards import HAND, NO_CARD, RANKS, SUITS, only, ranks_in, suit_of, suit_total
from .cards_view import read_cards_view
from .jit import RowKernel, inlined, jit, kernel
from .rows import fetch_game_ahead
from .seats import clockwise
from .state import FIRST_DISCARD, NO_ACTION, Array, Game, Games

SLOTS = HAND + 1
COMPACT_ACTIONS = FIRST_DISCARD + SLOTS
_ORDER_BITS, _SLOT_BITS = 2, 8
_PAIRS = list(itertools.combinations(range(SUITS), 2))
_BYTE, _BOTH_BYTES = 8, 0x0101


def _order_for(upsets: int) -> int:
    """The packed order in which the later suit comes first in just these pairs."""
    losers = [pair[1 - (upsets >> index & 1)] for index, pair in enumerate(_PAIRS)]
    suits = sorted(range(SUITS), key=losers.count)
    return sum(suit << _ORDER_BITS * place for place, suit in enumerate(suits))


_compare_suits = comparer(RANKS, _PAIRS)
_order_of = table("order_of", np.array([*map(_order_for, range(1 << len(_PAIRS)))], np.uint8))


@jit
def _break_ties(verdicts: int, cards: int) -> int:
    """Of two suits that are level so far, the one with the higher of these cards comes first."""
    decided = (verdicts | verdicts >> _BYTE) & (1 << _BYTE) - 1
    return verdicts | _compare_suits(cards) & ~(decided * _BOTH_BYTES)


@inlined
def suit_order(game: Game, seat: int) -> int:
    """The suits, strongest in this seat's hand first, packed for `suit_at`.

    Then comes all else that the seat knows of them, so only interchangeable suits tie.
    """
    hand, totals = game.seats[seat].hand, 0
    for suit in range(SUITS):
        totals |= suit_total(hand, suit) << RANKS * suit
    verdicts = _break_ties(_compare_suits(totals), hand)
    verdicts = _break_ties(verdicts, only(game.top) | only(game.taken))
    for steps in range(1, game.rules.players + 1):
        other = game.seats[clockwise(game, seat, steps)]
        if other.lives > 0:
            verdicts = _break_ties(verdicts, other.known)
            verdicts = _break_ties(verdicts, other.discarded)
            verdicts = _break_ties(verdicts, other.passed)
    verdicts = _break_ties(_break_ties(verdicts, game.buried), game.reshuffled)
    return _order_of(verdicts >> _BYTE)


@jit
def suit_at(order: int, place: int) -> int:
    return order >> _ORDER_BITS * place & SUITS - 1


@inlined
def sort_hand(hand: int, order: int) -> int:
    """The hand by the order of suits, then from high to low, packed for `card_in_slot`."""
    renamed = slots = 0  # the hand, as if the first suit were spades and the last clubs
    for place in range(SUITS):
        renamed = renamed << RANKS | ranks_in(hand, suit_at(order, place))
    for slot in range(SLOTS):
        first = highest(renamed | 1)
        card = RANKS * suit_at(order, SUITS - 1 - suit_of(first)) + first - RANKS * suit_of(first)
        slots |= (card - NO_CARD) * (renamed != 0) << _SLOT_BITS * slot
        renamed &= ~(1 << first)
    return slots


@jit
def card_in_slot(slots: int, slot: int) -> int:
    return (slots >> _SLOT_BITS * slot & (1 << _SLOT_BITS) - 1) + NO_CARD


@jit
def card_action(slots: int, action: int) -> int:
    """A compact action as a card action; NO_ACTION if it names a slot that is empty."""
    if action < FIRST_DISCARD:
        return action
    card = card_in_slot(slots, action - FIRST_DISCARD)
    return NO_ACTION if card == NO_CARD or action >= COMPACT_ACTIONS else FIRST_DISCARD + card


@inlined
def write_mask(slots: int, actions: int, mask: Array) -> None:
    """A set of card actions as a mask of compact ones."""
    for action in range(FIRST_DISCARD):
        mask[action] = actions >> action & 1
    for slot in range(SLOTS):
        mask[FIRST_DISCARD + slot] = actions >> FIRST_DISCARD & only(card_in_slot(slots, slot)) != 0


@inlined
def write_card_actions(slots: int, out: Array) -> None:
    for action in range(COMPACT_ACTIONS):
        out[action] = card_action(slots, action)


@RowKernel
def expand_actions(index: int, games: Games, rows: Array, actions: Array) -> None:
    """Turn compact actions of the seats to act into card actions."""
    fetch_game_ahead(games, rows[index])
    if actions[index] >= FIRST_DISCARD:
        game = games[rows[index]]
        slots = sort_hand(game.seats[game.turn].hand, suit_order(game, game.turn))
        actions[index] = card_action(slots, actions[index])


@kernel
def list_card_actions(views: Array, scratch: Games, out: Array) -> None:
    """For each cards view, the card action behind each compact one."""
    game = scratch[0]
    for row in range(len(views)):
        read_cards_view(views[row], game)
        write_card_actions(sort_hand(game.seats[0].hand, suit_order(game, 0)), out[row])
