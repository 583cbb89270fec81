"""How `search` guesses hidden hands, in microseconds: a belief takes a thousand times as long.

A Metropolis chain moves hidden cards about, weighing each hand by how well it explains its
holder's play. The weights are soft, so an eccentric opponent is never impossible.
"""

from typing import Any

from blitz_env.internal.engine import (
    BLITZ, HALVES, HAND, RANK_POINTS, SUITS, Array, Game, below, branch, count, drawable_by,
    fraction, is_in, jit, lowest, nth, ranks_above, ranks_in, ranks_of, room_made, score,
    suit_total, unseen_by, value, without_lowest,
)  # fmt: skip

from .scripted import LEAST_GAIN, knocking_score

# How much less likely a hand is for each thing that a sensible holder would not have done.
THREW_A_HELPFUL_CARD = 0.06
KEPT_A_WORSE_SPARE = 0.25
PASSED_A_HELPFUL_CARD = 0.08
PASSED_A_CARD_OF_THE_SUIT = 0.5
TOOK_A_USELESS_CARD = 0.05
KNOCKED_A_POINT_SHORT = 0.35
KNOCKED_ON_ANYTHING = 0.002


@jit
def _main_suit(hand: int) -> int:
    for suit in range(SUITS - 1):
        if suit_total(hand, suit) == value(hand):
            return suit
    return SUITS - 1


@jit
def _explains_cards(seat: Any, hand: int, least_gain: int) -> float:
    weight, now, main = 1.0, value(hand), _main_suit(hand)
    spares = 0
    for suit in range(SUITS):
        held, passed = ranks_in(hand, suit), ranks_in(seat.passed, suit)
        short = now - room_made(held)
        if ranks_in(seat.discarded, suit) & ranks_above(short):
            weight *= THREW_A_HELPFUL_CARD
        if passed & ranks_above(short + least_gain - 1):
            weight *= PASSED_A_HELPFUL_CARD
        elif suit == main and passed & ranks_above(least_gain):
            weight *= PASSED_A_CARD_OF_THE_SUIT
        if ranks_in(seat.known, suit) and (suit != main or count(held) == 1):
            weight *= TOOK_A_USELESS_CARD
        if suit != main:
            spares |= held
    if spares and ranks_of(seat.discarded) & ranks_above(RANK_POINTS[lowest(spares)]):
        weight *= KEPT_A_WORSE_SPARE
    return weight


@jit
def _explains_knock(game: Game, index: int, hand: int, plan: Array) -> float:
    turns = game.seats[index].turns
    if turns == 0:
        return 1.0
    short = knocking_score(plan, turns - 1) - score(hand, game.rules.three_of_a_kind_score)
    if index == game.knocker:
        return max(KNOCKED_A_POINT_SHORT ** max(short // HALVES, 0), KNOCKED_ON_ANYTHING)
    # A hand worth a knock that did not knock got one of its three cards in the last turn.
    return HAND / (HAND + turns) if short <= 0 else 1.0


@jit
def plausibility(game: Game, index: int, hand: int, plan: Array) -> float:
    if value(hand) == BLITZ:
        return 0.0
    cards = _explains_cards(game.seats[index], hand, plan[LEAST_GAIN])
    return cards * _explains_knock(game, index, hand, plan)


@jit
def start_chain(game: Game, plan: Array, chain: Any) -> None:
    """`game` has its hidden cards placed, and the observer in seat 0."""
    chain.stock = unseen = unseen_by(game, 0)
    chain.drawable = drawable_by(game, 0)
    chain.unseen_count = count(unseen)
    for index in range(chain.unseen_count):
        chain.unseen[index] = lowest(unseen)
        unseen = without_lowest(unseen)
    for seat in range(1, game.rules.players):
        if is_in(game, seat):
            chain.stock &= ~game.seats[seat].hand
            chain.weights[seat] = plausibility(game, seat, game.seats[seat].hand, plan)


@jit
def _any_unseen(chain: Any, word: Any) -> int:
    return 1 << chain.unseen[below(word, chain.unseen_count)]


@jit
def _holder(game: Game, card: int) -> int:
    for seat in range(1, game.rules.players):
        if game.seats[seat].hand & card:
            return seat
    return 0


@jit
def _try_exchange(
    game: Game, seat: int, give: int, get: int, plan: Array, chain: Any, luck: float
) -> None:
    """Swap some of a seat's hidden cards with the stock, or one of them with another seat."""
    other = 0 if get & chain.stock else _holder(game, get)
    if other == seat or (other == 0 and give & ~chain.drawable):
        return
    mine = plausibility(game, seat, game.seats[seat].hand ^ give ^ get, plan)
    theirs = before = 1.0
    if other:
        theirs = plausibility(game, other, game.seats[other].hand ^ give ^ get, plan)
        before = chain.weights[other]
    if luck * chain.weights[seat] * before >= mine * theirs:
        return
    game.seats[seat].hand ^= give ^ get
    chain.weights[seat] = mine
    if other:
        game.seats[other].hand ^= give ^ get
        chain.weights[other] = theirs
    else:
        chain.stock ^= give ^ get


@jit
def stir(game: Game, plan: Array, chain: Any, key: Any) -> None:
    """For each opponent, propose to change one hidden card, then all of them."""
    for seat in range(1, game.rules.players):
        known, stream = game.seats[seat].known, branch(key, seat)
        hidden = game.seats[seat].hand & ~known
        if not hidden:
            continue
        one = 1 << nth(hidden, below(branch(stream, 0), count(hidden)))
        get = _any_unseen(chain, branch(stream, 1))
        _try_exchange(game, seat, one, get, plan, chain, fraction(branch(stream, 2)))
        hidden, get = game.seats[seat].hand & ~known, 0
        for pick in range(count(hidden)):
            get |= _any_unseen(chain, branch(stream, 4 + pick))
        if count(get & chain.stock) == count(hidden):
            _try_exchange(game, seat, hidden, get, plan, chain, fraction(branch(stream, 3)))
