"""Reading a seat's hand from the order of play.

A *public* game is one in which each seat holds only the cards that it is known to hold.
"""

from blitz_env.internal.engine import (
    BLITZ, DRAW, FIRST_DISCARD, NO_CARD, Array, Game, Games, Phase, count, drawable_by, jit, kernel,
    legal_actions, lowest, only, play, unseen_by, value, without_lowest,
)  # fmt: skip


@jit
def _place_in(pack: int, cards: int) -> int:
    return count(pack & only(lowest(cards)) - 1)


@jit
def hand_number(pack: int, hand: int) -> int:
    """The place of three cards among all the hands of a pack, in rising order."""
    low, upper_two = _place_in(pack, hand), without_lowest(hand)
    middle, high = _place_in(pack, upper_two), _place_in(pack, without_lowest(upper_two))
    return low + middle * (middle - 1) // 2 + high * (high - 1) * (high - 2) // 6


@jit
def play_in_public(game: Game, action: int) -> bool:
    """Make a move for a seat whose hidden cards may be any. False if it cannot be made."""
    seat = game.seats[game.turn]
    if action >= FIRST_DISCARD:
        seat.hand |= only(action - FIRST_DISCARD) & unseen_by(game, game.turn)
    possible = legal_actions(game) & only(action) != 0 and (action != DRAW or game.stock_size > 0)
    if possible:
        play(game, action)
    seat.hand = seat.known
    return possible and game.phase <= Phase.DISCARD


@jit
def _look_alike(game: Game, other: Game) -> bool:
    for index in range(game.rules.players):
        ours, theirs = game.seats[index], other.seats[index]
        if (ours.known, ours.discarded, ours.passed) != (
            theirs.known, theirs.discarded, theirs.passed,
        ):  # fmt: skip
            return False
    return (game.top, game.taken, game.buried, game.reshuffled, game.stock_size, game.turn) == (
        other.top, other.taken, other.buried, other.reshuffled, other.stock_size, other.turn,
    )  # fmt: skip


@kernel
def replay(trail: Games, actions: Array, seen: Games) -> bool:
    """Play on from the public game `trail[0]`, a record a move. True if it ends as was `seen`."""
    for step in range(len(actions)):
        trail[step + 1] = trail[step]
        if not play_in_public(trail[step + 1], actions[step]):
            return False
    return _look_alike(trail[len(actions)], seen[0])


@kernel
def keep_possible(hands: Array, weights: Array, games: Games, seat: int) -> None:
    """Zero the hands that this seat cannot hold between turns, for all that seat 0 knows."""
    known = games[0].seats[seat].known
    elsewhere = ~(unseen_by(games[0], 0) | known)
    for number in range(len(hands)):
        hand = hands[number]
        if hand & elsewhere or known & ~hand or value(hand) == BLITZ:
            weights[number] = 0


@kernel
def widen(hands: Array, before: Array, games: Games, discard: int, after: Array) -> None:
    """For each hand that could be kept, the weight of holding it and the discard.

    Any of those four cards may be the one just drawn, so up to four earlier hands merge.
    """
    game = games[0]
    newest = drawable_by(game, game.turn) if game.taken == NO_CARD else only(game.taken)
    for number in range(len(hands)):
        kept, four = hands[number], hands[number] | only(discard)
        after[number] = 0
        cards = four & newest if four != kept and value(kept) != BLITZ else 0
        while cards:
            after[number] += before[hand_number(game.rules.pack, four & ~only(lowest(cards)))]
            cards = without_lowest(cards)
