"""The compact view's canonical order of suits and cards, and its seven actions."""

from .bits import count, lowest
from .cards import HAND, NO_CARD, RANKS, SUITS, only, ranks_in, suit_total
from .cards_view import read_cards_view
from .jit import RowKernel, inlined, jit, kernel
from .seats import clockwise, is_in
from .state import FIRST_DISCARD, NO_ACTION, Array, Game, Games

SLOTS = HAND + 1
COMPACT_ACTIONS = FIRST_DISCARD + SLOTS
_ORDER_BITS = 2


@jit
def _own_key(game: Game, seat: int, suit: int) -> int:
    hand = game.seats[seat].hand
    key = suit_total(hand, suit) << RANKS | ranks_in(hand, suit)
    return key << RANKS | ranks_in(only(game.top) | only(game.taken), suit)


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
    places = 0
    for suit in range(SUITS):
        for rival in range(suit + 1, SUITS):
            lead = _own_key(game, seat, suit) - _own_key(game, seat, rival)
            wins = lead > 0 if lead else _wins_tie(game, seat, suit, rival)
            places += 1 << _ORDER_BITS * (rival if wins else suit)
    order = 0
    for suit in range(SUITS):
        order |= suit << _ORDER_BITS * (places >> _ORDER_BITS * suit & SUITS - 1)
    return order


@jit
def suit_at(order: int, place: int) -> int:
    return order >> _ORDER_BITS * place & SUITS - 1


@jit
def card_in_slot(hand: int, order: int, slot: int) -> int:
    """The hand is sorted by the order of suits, then from high to low."""
    for place in range(SUITS):
        suit = suit_at(order, place)
        ranks = ranks_in(hand, suit)
        if slot < count(ranks):
            for _ in range(count(ranks) - 1 - slot):
                ranks ^= 1 << lowest(ranks)
            return RANKS * suit + lowest(ranks)
        slot -= count(ranks)
    return NO_CARD


@jit
def card_action(hand: int, order: int, action: int) -> int:
    """A compact action as a card action; NO_ACTION if it names a slot that is empty."""
    if action < FIRST_DISCARD:
        return action
    card = card_in_slot(hand, order, action - FIRST_DISCARD)
    return NO_ACTION if card == NO_CARD else FIRST_DISCARD + card


@inlined
def write_mask(hand: int, order: int, actions: int, mask: Array) -> None:
    """A set of card actions as a mask of compact ones."""
    for action in range(COMPACT_ACTIONS):
        mask[action] = actions & only(card_action(hand, order, action)) != 0


@inlined
def write_card_actions(hand: int, order: int, out: Array) -> None:
    for action in range(COMPACT_ACTIONS):
        out[action] = card_action(hand, order, action)


@RowKernel
def expand_actions(index: int, games: Games, rows: Array, actions: Array) -> None:
    """Turn compact actions of the seats to act into card actions."""
    if actions[index] >= FIRST_DISCARD:
        game = games[rows[index]]
        hand = game.seats[game.turn].hand
        actions[index] = card_action(hand, suit_order(game, game.turn), actions[index])


@kernel
def list_card_actions(views: Array, scratch: Games, out: Array) -> None:
    """For each cards view, the card action behind each compact one."""
    game = scratch[0]
    for row in range(len(views)):
        read_cards_view(views[row], game)
        write_card_actions(game.seats[0].hand, suit_order(game, 0), out[row])
