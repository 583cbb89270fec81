"""The compact view's canonical order of suits and cards, and its seven actions."""

from .bits import highest
from .cards import HAND, NO_CARD, RANKS, SUITS, only, ranks_in, suit_of, suit_total
from .cards_view import read_cards_view
from .jit import RowKernel, inlined, jit, kernel
from .seats import clockwise, is_in
from .state import FIRST_DISCARD, NO_ACTION, Array, Game, Games

SLOTS = HAND + 1
COMPACT_ACTIONS = FIRST_DISCARD + SLOTS
_ORDER_BITS, _SLOT_BITS = 2, 8


@jit
def _own_key(hand: int, shown: int, suit: int) -> int:
    key = suit_total(hand, suit) << RANKS | ranks_in(hand, suit)
    return key << RANKS | ranks_in(shown, suit)


@jit
def _seat_key(game: Game, index: int, suit: int) -> int:
    seat = game.seats[index]
    key = ranks_in(seat.known, suit) << RANKS | ranks_in(seat.discarded, suit)
    return (key << RANKS | ranks_in(seat.passed, suit)) * is_in(game, index)


@jit
def _pile_key(game: Game, suit: int) -> int:
    return ranks_in(game.buried, suit) << RANKS | ranks_in(game.reshuffled, suit)


@jit
def _wins_tie(game: Game, seat: int, suit: int, rival: int) -> bool:
    """Compare all else that the seat knows of two suits, so only interchangeable ones tie."""
    for steps in range(1, game.rules.players + 1):
        other = clockwise(game, seat, steps)
        lead = _seat_key(game, other, suit) - _seat_key(game, other, rival)
        if lead:
            return lead > 0
    return _pile_key(game, suit) >= _pile_key(game, rival)


@jit
def suit_order(game: Game, seat: int) -> int:
    """The suits, strongest in this seat's hand first, packed for `suit_at`."""
    hand, shown = game.seats[seat].hand, only(game.top) | only(game.taken)
    places = 0
    for suit in range(SUITS):
        for rival in range(suit + 1, SUITS):
            lead = _own_key(hand, shown, suit) - _own_key(hand, shown, rival)
            wins = lead > 0 if lead else _wins_tie(game, seat, suit, rival)
            places += 1 << _ORDER_BITS * (rival if wins else suit)
    order = 0
    for suit in range(SUITS):
        order |= suit << _ORDER_BITS * (places >> _ORDER_BITS * suit & SUITS - 1)
    return order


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
    for action in range(COMPACT_ACTIONS):
        mask[action] = actions & only(card_action(slots, action)) != 0


@inlined
def write_card_actions(slots: int, out: Array) -> None:
    for action in range(COMPACT_ACTIONS):
        out[action] = card_action(slots, action)


@RowKernel
def expand_actions(index: int, games: Games, rows: Array, actions: Array) -> None:
    """Turn compact actions of the seats to act into card actions."""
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
