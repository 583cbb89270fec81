"""64-bit names for what both seats know, by which a stored strategy finds its place.

Solution files hold these keys, so changing them needs a new version of that format.
"""

from typing import Any

import numpy as np

from blitz_env.internal.engine import (
    TURNS_KEPT, Array, Game, Games, branch, jit, kernel, logged_turn, lowest, next_in,
)  # fmt: skip


@jit
def _add_seat(key: Any, seat: Any) -> Any:
    for fact in (seat.known, seat.discarded, seat.passed, np.int64(seat.turns)):
        key = branch(key, fact)  # type: ignore[arg-type]
    return key


@jit
def cards_key(game: Game) -> Any:
    """What the cards view shows the seat to act, but for its hand and the tokens."""
    other = next_in(game, game.turn)
    key = _add_seat(_add_seat(np.uint64(0), game.seats[game.turn]), game.seats[other])
    key = branch(branch(key, game.buried), game.reshuffled)
    key = branch(branch(key, game.top), game.taken)
    return branch(branch(key, game.phase), np.int64(game.knocker == other))  # type: ignore[arg-type]


@jit
def history_key(game: Game, first_discard: int) -> Any:
    """The whole public history."""
    key = branch(cards_key(game), first_discard)
    for number in range(min(game.turns_logged, TURNS_KEPT)):
        turn = logged_turn(game, number)
        key = branch(branch(key, turn.move), turn.card)
    return key


@jit
def _first_discard(game: Game, remembered: int) -> int:
    """In its first turn a seat still sees which card that was."""
    if game.seats[game.turn].turns:
        return remembered
    starter = game.seats[next_in(game, game.dealer)]
    left_or_taken = starter.passed | starter.known
    return lowest(left_or_taken) if left_or_taken else game.top


@kernel
def find_keys(games: Games, first_discards: Array, keys: Array) -> None:
    """Both keys (N, 2) of each game. `first_discards` are those remembered, and are updated."""
    for row in range(len(games)):
        first_discards[row] = _first_discard(games[row], first_discards[row])
        keys[row, 0] = cards_key(games[row])
        keys[row, 1] = history_key(games[row], first_discards[row])
