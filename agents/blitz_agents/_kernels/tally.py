"""Playing evaluation matches while counting what seat 0 does."""

from typing import Any

import numpy as np

from blitz_env._engine.dealing import deal, prepare_round
from blitz_env._engine.jit import jit, kernel
from blitz_env._engine.moves import play
from blitz_env._engine.scoring import seat_score
from blitz_env._engine.seats import is_in, players_in
from blitz_env._engine.state import Array, Game, Games, Phase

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


@jit
def _count_round(game: Game, tally: Any) -> None:
    tally.rounds += 1
    if game.knocker == 0:
        tally.knocks += 1
        tally.knock_scores += seat_score(game, 0)
        tally.failed_knocks += game.seats[0].loss > 0
    if not is_in(game, 0):
        tally.place = _shared_place(game)
    elif game.phase == Phase.OVER:
        tally.place = 1


@kernel
def play_and_tally(games: Games, rows: Array, actions: Array, tallies: Array) -> None:
    """Play an action in each of `rows`, or with no actions make their first deal, and deal on."""
    for index in range(len(rows)):
        game, tally = games[rows[index]], tallies[rows[index]]
        if len(actions):
            play(game, actions[index])
        else:
            deal(game)
        while game.phase == Phase.SHOWN or game.phase == Phase.OVER:
            _count_round(game, tally)
            if tally.place:
                break
            prepare_round(game)
            deal(game)
