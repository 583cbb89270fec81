"""Single rounds played out, which is the score that exact figures predict."""

from typing import Any

import numpy as np

from blitz_common import Z, derive_seed
from blitz_env import Rules
from blitz_env.internal import GameSet, Options, Seating

from .playing import lineup, play_in_parts


def play_rounds(
    agent: Any, opponent: Any, rules: Rules, rounds: int, seed: int
) -> tuple[float, tuple[float, float]]:
    """An agent's mean `"round"` reward, with the dealer drawn by lot, and its 95% interval."""

    def play(numbers: np.ndarray, seating: Seating) -> np.ndarray:
        games = GameSet(len(numbers) * rules.players, rules, Options.of("round"))
        games.start(derive_seed(seed, "rounds", int(numbers[0])))
        while len(rows := np.flatnonzero(~games.games["seats"]["finished"][:, 0])):
            games.play(rows, seating.moves(games, rows))
        return games.pay()[0][:, 0]

    sets, seated = -(-rounds // rules.players), lineup(agent, opponent, rules)
    paid = np.concatenate(play_in_parts(play, sets, seated, seed, None))
    mean, error = float(paid.mean()), float(Z * paid.std() / np.sqrt(len(paid)))
    return mean, (mean - error, mean + error)
