"""Single rounds played out, which is the score that exact figures predict."""

from typing import Any

import numpy as np

from blitz_common import Z, derive_seed, derive_small_seed
from blitz_env import Rules
from blitz_env.internal import GameSet, Opponents, ask

from .._players.load import load
from .game import ONE_ROUND

_ROUNDS_AT_ONCE = 8192


def play_rounds(
    agent: Any, opponent: Any, rules: Rules, rounds: int, seed: int
) -> tuple[float, tuple[float, float]]:
    """An agent's mean `"round"` reward, with the dealer drawn by lot, and its 95% interval."""
    player, opponents = load(agent, rules), Opponents(opponent, rules, seed, load)
    player.reseed(derive_small_seed(seed, "agent"))
    rewards = []
    for first in range(0, rounds, _ROUNDS_AT_ONCE):
        games = GameSet(min(_ROUNDS_AT_ONCE, rounds - first), rules, ONE_ROUND)
        games.start(derive_seed(seed, "rounds", first))
        while len(rows := np.flatnonzero(~games.games["seats"]["finished"][:, 0])):
            actions, mine = np.empty_like(rows), games.turns(rows) == 0
            if mine.any():
                actions[mine] = ask(player, games, rows[mine])
            if not mine.all():
                actions[~mine] = opponents.moves(games, rows[~mine])
            games.play(rows, actions)
        rewards.append(games.pay()[0][:, 0])
    paid = np.concatenate(rewards)
    mean, error = float(paid.mean()), float(Z * paid.std() / np.sqrt(rounds))
    return mean, (mean - error, mean + error)
