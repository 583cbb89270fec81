"""Playing a round again in many ways that agree with what was `seen`, whose order is not known.

One seat, the `subject`, holds real cards and has its moves weighed. The others play in public.
Where a described position leaves cards out, unseen ones stand in.
"""

from typing import Any

from blitz_env.internal.engine import (
    BLITZ, CARD_POINTS, DRAW, FIRST_DISCARD, HAND, KNOCK, NO_CARD, TAKE, Array, Game, Games, Phase,
    below, branch, count, drawable_by, fraction, jit, kernel, legal_actions, next_in, nth, only,
    play, unseen_by, value,
)  # fmt: skip

from .reading import play_in_public
from .worlds import any_of

_UNTOLD = 1e-3  # the weight of a telling for each thing that it fails to tell


@jit
def _previous(game: Game, seat: int) -> int:
    other = seat
    while next_in(game, other) != seat:
        other = next_in(game, other)
    return other


@jit
def _swaps_left(game: Game, seen: Game, seat: int) -> int:
    """The discards that this seat has still to make."""
    return max(seen.seats[seat].turns - (seat == seen.knocker) - game.seats[seat].turns, 0)


@jit
def _last_discard(seen: Game, seat: int) -> int:
    """The card now on top, as a set, if it was this seat that put it there."""
    last = _previous(seen, seen.turn)
    last = _previous(seen, last) if last == seen.knocker else last
    return (only(seen.top) | only(seen.taken)) * (seat == last)


@jit
def _handed_on(seen: Game, seat: int) -> int:
    """The cards that the next seat must have found on top, but for one that a knock left there."""
    following, left = seen.seats[next_in(seen, seat)], seen.seats[seat].passed
    found = (following.passed | following.known) & ~(left * (seat == seen.knocker))
    return found | _last_discard(seen, seat)


@jit
def _to_discard(game: Game, seen: Game, seat: int, first: int) -> int:
    cards = seen.seats[seat].discarded | _handed_on(seen, seat) & ~only(first)
    return cards & ~game.seats[seat].discarded


@jit
def _to_take(game: Game, seen: Game, seat: int, first: int) -> int:
    own, before = seen.seats[seat], _previous(seen, seat)
    offered = seen.seats[before].discarded | only(first) * (before == seen.dealer)
    thrown_again = offered & own.discarded & ~own.passed & ~_last_discard(seen, before)
    taken = own.known & ~only(seen.taken) | thrown_again
    return taken & ~game.seats[seat].known & ~game.seats[seat].discarded


@jit
def _best_source(wanted: int, possible: int) -> int:
    return wanted & possible if wanted & possible else possible


@jit
def _next_card(game: Game, seen: Game, seat: int, first: int, undealt: int, key: Any) -> int:
    """The cards that the subject must discard are spread evenly over all that it gets unseen."""
    to_take, possible = _to_take(game, seen, seat, first), drawable_by(game, seat)
    needed = _to_discard(game, seen, seat, first) & ~to_take & possible
    to_come = undealt + _swaps_left(game, seen, seat) - count(to_take)
    if below(branch(key, 0), max(to_come, 1)) < count(needed):
        return any_of(needed, branch(key, 1))
    return any_of(_best_source(unseen_by(seen, 0), possible), branch(key, 1))


@jit
def _first_discard(game: Game, seen: Game, key: Any) -> int:
    dealer, starter = seen.dealer, seen.seats[game.turn]
    discarded = seen.seats[dealer].discarded
    untold = _swaps_left(game, seen, dealer) - count(discarded)
    last = _last_discard(seen, dealer) * (_swaps_left(game, seen, dealer) > 0)
    cards = _handed_on(seen, dealer) & ~discarded & ~last
    if below(branch(key, 0), max(1 + untold - count(last & ~discarded), 1)) >= count(cards):
        # With every discard told and none left over, the starter took it and threw it again.
        complete = not untold and starter.turns > 1 and starter.passed | starter.known
        cards = starter.discarded & ~discarded if complete else 0
    return any_of(cards if cards else unseen_by(seen, 0), branch(key, 1))


@kernel
def deal_subject(
    games: Games, seen: Games, subject: int, firsts: Array, weights: Array, key: Any
) -> None:
    for row in range(len(games)):
        game, own = games[row], branch(key, row)
        firsts[row] = game.top = _first_discard(game, seen[0], branch(own, 0))
        for undealt in range(HAND, 0, -1):
            card = _next_card(game, seen[0], subject, firsts[row], undealt, branch(own, undealt))
            game.seats[subject].hand |= only(card)
        weights[row] = value(game.seats[subject].hand) != BLITZ


@jit
def _choices(game: Game, seen: Game, first: int) -> int:
    """The set of actions with which the seat to act may begin its turn."""
    seat = game.turn
    if game.seats[seat].turns == seen.seats[seat].turns:  # the turn that was seen half made
        return only(DRAW if seen.taken == NO_CARD else TAKE)
    if not _swaps_left(game, seen, seat):
        return only(KNOCK)
    if only(game.top) & _to_take(game, seen, seat, first):
        return only(TAKE)
    stands_in = only(game.top) & unseen_by(seen, 0) & ~seen.seats[seat].passed
    return only(DRAW) | only(TAKE) * (stands_in != 0)


@jit
def _discards(game: Game, seen: Game, first: int) -> tuple[int, int]:
    """The told cards that the seat to act may discard now, and how many untold ones it has left."""
    last, left = _last_discard(seen, game.turn), _swaps_left(game, seen, game.turn)
    if last and left == 1:
        return last, 0
    told = _to_discard(game, seen, game.turn, first) & ~last
    return told, max(left - count(told) - count(last), 0)


@jit
def _public_discard(game: Game, seen: Game, subject: int, first: int, key: Any) -> int:
    held = game.seats[game.turn].known & ~only(game.taken)
    hidden = unseen_by(game, subject) * (count(game.seats[game.turn].known) <= HAND)
    told, untold = _discards(game, seen, first)
    told &= held | hidden & ~_to_take(game, seen, game.turn, first)
    if below(branch(key, 0), count(told) + untold) < count(told):
        return any_of(told, branch(key, 1))
    cards = _best_source(unseen_by(seen, 0), held | hidden)
    one, other = any_of(cards, branch(key, 1)), any_of(cards, branch(key, 2))
    return one if CARD_POINTS[one] < CARD_POINTS[other] else other  # since discards are mostly low


@kernel
def play_others(
    games: Games, seen: Games, subject: int, firsts: Array, weights: Array, key: Any
) -> None:
    """On to the subject's next decision. A telling that ends the round loses its weight."""
    for row in range(len(games)):
        game = games[row]
        while weights[row] and game.turn != subject:
            if game.phase == Phase.CHOOSE:
                action = nth(_choices(game, seen[0], firsts[row]), 0)
            else:
                own = branch(branch(key, row), game.turn)
                action = FIRST_DISCARD + _public_discard(game, seen[0], subject, firsts[row], own)
            weights[row] *= play_in_public(game, action)


@jit
def _allowed(game: Game, seen: Game, first: int) -> int:
    if game.phase == Phase.CHOOSE:
        return _choices(game, seen, first)
    told, untold = _discards(game, seen, first)
    return (told | unseen_by(seen, 0) * (untold > 0)) << FIRST_DISCARD


@jit
def _action_in(game: Game, slot: int) -> int:
    if game.phase == Phase.CHOOSE:
        return slot
    return FIRST_DISCARD + nth(game.seats[game.turn].hand, slot)


@kernel
def play_subject(
    games: Games, seen: Games, chances: Array, firsts: Array, weights: Array, key: Any
) -> None:
    """Draw one of the moves that agree with what was seen, and weigh by their joint chance."""
    for row in range(len(games)):
        game, own, seat = games[row], branch(key, row), games[row].turn
        legal = legal_actions(game)
        allowed = _allowed(game, seen[0], firsts[row]) & legal
        weights[row], action, total = 1.0 if allowed else _UNTOLD, DRAW, 0.0
        for slot in range(chances.shape[1]):
            if only(_action_in(game, slot)) & _best_source(allowed, legal):
                total += chances[row, slot]
                if fraction(branch(own, 1 + slot)) * total < chances[row, slot]:
                    action = _action_in(game, slot)
        weights[row] *= total
        if game.seats[seat].turns == seen[0].seats[seat].turns:
            continue  # a belief is of the three cards with which that turn began
        if action == DRAW:
            card = _next_card(game, seen[0], seat, firsts[row], 0, branch(own, 0))
            game.stock[game.stock_size - 1] = card
        play(game, action)
        weights[row] *= game.phase <= Phase.DISCARD
        if action >= FIRST_DISCARD and not _swaps_left(game, seen[0], seat):
            weights[row] *= _UNTOLD ** count(_to_discard(game, seen[0], seat, firsts[row]))
