"""An agent's policy in every information state of a subgame."""

import contextlib
import itertools
import threading
from collections.abc import Callable

import numpy as np

from blitz_common import InputError
from blitz_env.internal import GameSet
from blitz_env.internal.engine import SLOTS

from .._kernels.solving import add_play
from .._kernels.tree import lay_tables
from .._players.agent import Player
from .game import ONE_ROUND, POLICY_BYTES, Progress, Subgame

_STATES_AT_ONCE = 2048  # keeps their games and observations in cache
_MOVES_CHECKED, _MOST_ASKINGS = 2**15, 32  # in a subgame, and in each state of a small one


class Questioner:
    """Asks an agent for its probabilities if it samples, and else for its moves."""

    def __init__(self, agent: Player) -> None:
        self._parts = agent.parts
        for _, part in self._parts:
            part.memory_in_round(np.empty(0, np.int64))
            if part.samples and not part.states_chances:
                raise InputError(
                    f"{part.name} samples its moves, and one draw of its moves is not its policy. "
                    "An agent that samples needs probabilities(observations, masks) to be scored "
                    "exactly."
                )
        # Of a state: its chances, and for a mixture their sums and their average too.
        self.bytes_a_state = POLICY_BYTES * (1 if len(self._parts) == 1 else 3)
        self._turn = contextlib.nullcontext() if agent.concurrent else threading.Lock()

    def policy(self, subgame: Subgame, report: Progress) -> np.ndarray:
        """The chance (states, 4) of each move.

        In each state, a mixture's members count by how likely each is to get there. That makes
        one policy which no opponent can tell from the mixture in a round (Kuhn's theorem).
        """
        count, ticks = len(self._parts), itertools.count()
        pieces = -(-len(subgame.states.hands) // _STATES_AT_ONCE) * count

        def asked(part: Player) -> np.ndarray:
            return self._ask(part, subgame, lambda: report(next(ticks) / pieces))

        if count == 1:  # which needs no walk, and no room for sums
            return asked(self._parts[0][1])
        sums = np.zeros((len(subgame.states.hands), SLOTS))
        for weight, part in self._parts:
            for walk in subgame.walks(asked(part)):
                add_play(walk, sums, weight)
        return subgame.average(sums)

    def _ask(self, agent: Player, subgame: Subgame, tick: Callable[[], None]) -> np.ndarray:
        _, counts, hands = subgame.states
        decisions = np.repeat(np.arange(len(counts), dtype=np.int32), counts)
        games = GameSet(min(len(hands), _STATES_AT_ONCE), subgame.game.rules, ONE_ROUND, seed=0)
        askings = int(np.clip(_MOVES_CHECKED // len(hands), 2, _MOST_ASKINGS))
        chances = np.empty((len(hands), SLOTS))
        for start in range(0, len(hands), _STATES_AT_ONCE):
            part = slice(start, start + _STATES_AT_ONCE)
            cards = subgame.game.hands.cards[hands[part]]
            with games.laying_out() as records:
                lay_tables(subgame.tree.games, decisions[part], cards, records)
            rows = games.rows[: len(cards)]
            seen = games.observe(rows, games.turns(rows), agent.reads)
            state = agent.memory_in_round(np.full(len(rows), subgame.first_discard))
            with self._turn:
                agent.check(*seen, askings)
                played, _ = agent.chances_as_played(*seen, state)
            chances[part] = agent.by_slot(games, rows, played)
            tick()
        return chances
