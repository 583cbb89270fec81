"""What one agent wins against others, without sampling."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from blitz_common import InputError
from blitz_env import Rules

from .._kernels.solving import follow
from .._players.load import load
from .._players.own_game import choose_game
from .asking import Questioner
from .game import POLICY_BYTES, Progress, SmallGame, Subgame


def exact_rewards(
    agent: Any, opponents: Sequence[Any], rules: Rules | None = None, *, workers: int | None = None
) -> np.ndarray:
    """An agent's exact mean reward against each opponent, in one round of a small game.

    It is what `evaluate(episode="round")` estimates. Agents are asked as in `exploitability`.
    """
    if not isinstance(opponents, list | tuple) or not opponents:
        raise InputError(f"opponents must be a list of one or more agents, not {opponents!r}")
    game = SmallGame(choose_game([[agent], opponents], rules, {}, exact_rewards))
    players = [load(each, game.rules) for each in (agent, *opponents)]
    own, *others = questioners = list(map(Questioner, players))

    def score(subgame: Subgame, report: Progress) -> list[list[float]]:
        ours = own.policy(subgame, report)
        walks = (subgame.walks(each.policy(subgame, report)) for each in others)
        return [[follow(walk, ours) for walk in by_seat] for by_seat in walks]

    room = POLICY_BYTES + max(each.bytes_a_state for each in questioners)
    threads = workers if all(each.concurrent for each in players) else 1
    return np.mean(game.map(score, room, threads, None), (0, 2)) / game.deals
