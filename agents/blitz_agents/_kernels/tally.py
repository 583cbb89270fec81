"""Counting what seat 0 does in evaluation matches."""

import numpy as np

from blitz_env.internal.engine import (
    Array, Game, Games, Phase, is_in, jit, kernel, players_in, seat_score,
)  # fmt: skip

TALLY = np.dtype(
    [
        ("place", "f8"),  # 0 until it is decided
        ("rounds", "i8"),
        ("knocks", "i8"),
        ("knock_scores", "i8"),
        ("failed_knocks", "i8"),
    ]
)


@jit
def _shared_place(game: Game) -> float:
    """The mean of the places of all who went out in this round."""
    leaving = 0
    for seat in range(game.rules.players):
        leaving += game.seats[seat].loss > 0 and not is_in(game, seat)
    return players_in(game) + (leaving + 1) / 2


@kernel
def tally_rounds(games: Games, rows: Array, tallies: Array) -> None:
    """Count the round that has just been scored in each of `rows`, until seat 0 has its place."""
    for row in rows:
        game, tally = games[row], tallies[row]
        if tally.place:
            continue
        tally.rounds += 1
        if game.knocker == 0:
            tally.knocks += 1
            tally.knock_scores += seat_score(game, 0)
            tally.failed_knocks += game.seats[0].loss > 0
        if not is_in(game, 0):
            tally.place = _shared_place(game)
        elif game.phase == Phase.OVER:
            tally.place = 1
