"""Each move played out to the end of the round, in guesses at the hidden cards."""

from typing import NamedTuple

import numpy as np

from blitz_common import derive_seed
from blitz_env import Rules
from blitz_env.internal import GameSet, Options, View
from blitz_env.internal.engine import Phase

from .._kernels.guesses import guess_hands
from .._kernels.search import CHAIN
from .._players.agent import Player
from .._players.baselines import THRESHOLD_PLANS
from .odds import MatchOdds

_GUESSES_AT_ONCE = 200


class Outcomes(NamedTuple):
    """For the seat that decides, as (guesses, moves)."""

    lives_lost: np.ndarray
    win_chance: np.ndarray


def play_out(
    observation: np.ndarray,
    view: View,
    actions: np.ndarray,
    player: Player,
    rules: Rules,
    budget: int,
    seed: int,
) -> Outcomes:
    """Every action meets the same guesses, so that luck cancels between them."""
    guesses = GameSet(_GUESSES_AT_ONCE, rules, Options.of("round"), seed)
    batches: list[Outcomes] = []
    while budget > 0:
        guesses.sample(observation, view, derive_seed(seed, "guesses", len(batches)))
        with guesses.laying_out() as records:
            guess_hands(records, np.zeros(1, CHAIN), THRESHOLD_PLANS)
        games = guesses.clone(guesses.rows.repeat(len(actions)))
        budget -= _finish_round(games, np.tile(actions, _GUESSES_AT_ONCE), player)
        batches.append(_outcomes(games, len(actions)))
    return Outcomes(*map(np.concatenate, zip(*batches, strict=True)))


def _finish_round(games: GameSet, first: np.ndarray, player: Player) -> int:
    """Returns the number of moves made."""
    games.play(games.rows, first)
    moves = len(first)
    while len(rows := np.flatnonzero(games.games["phase"] != Phase.OVER)):
        games.play(rows, player.moves(games, rows))
        moves += len(rows)
    return moves


def _outcomes(games: GameSet, moves: int) -> Outcomes:
    seats = games.games["seats"][:, : games.rules.players]
    chances, _ = MatchOdds(int(seats["lives"].max()) - 1).chances(seats["lives"])
    own = np.where(seats["lives"][:, 0], chances[:, 0], 0)
    return Outcomes(seats["loss"][:, 0].reshape(-1, moves), own.reshape(-1, moves))
