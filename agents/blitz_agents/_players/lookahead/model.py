"""An agent as a prediction of how seats play, asked about games that it has not followed."""

import numpy as np

from blitz_common import InputError
from blitz_env import Rules
from blitz_env.internal import GameSet, Options
from blitz_env.internal.engine import NO_CARD

from ..._kernels import choosing, worlds
from ..agent import Player
from ..honesty import sample_positions

ONE_ROUND = Options.of("round")
ROWS_AT_ONCE = 2048  # keeps their games and observations in cache
# The chance of a move that the agent would never make. Some is needed, or such a move would leave
# no hand to believe in. People, and other agents than the model, need more.
NO_SLIPS, SOME_SLIPS = 1e-15, 1e-3
_ASKINGS = 8  # of an agent that samples and does not say how
_UNSEEN = 0.02  # the chance of a move that those answers happened to leave out


class Model:
    """`firsts` are the first discards of the games' rounds."""

    def __init__(self, agent: Player, rules: Rules, slip: float = NO_SLIPS) -> None:
        if agent.thinks:
            raise InputError(
                f"{agent.name} takes too long over a move: looking ahead asks an agent about tens "
                "of thousands of positions for each decision."
            )
        self.agent, self.rules, self.slip, self._askings = agent, rules, slip, 1
        agent.memory_in_round(np.array([NO_CARD]))
        positions = sample_positions(agent.reads, rules)
        if agent.states_chances or np.array_equal(
            *(agent.choose(*positions, None)[0] for _ in range(2))
        ):
            agent.check(*positions, _ASKINGS)
        else:
            self._askings, self.slip = _ASKINGS, max(slip, _UNSEEN)

    @property
    def is_exact(self) -> bool:
        """Its chances are the agent's own, and are not counted from a few answers."""
        return self._askings == 1

    def new_games(self, count: int) -> GameSet:
        return GameSet(count, self.rules, ONE_ROUND)

    def chances(self, games: GameSet, rows: np.ndarray, firsts: np.ndarray) -> np.ndarray:
        """(N, 4): of draw, take and knock, or of the discards from the lowest card."""
        answers = (self._ask(games, rows, firsts) for _ in range(self._askings))
        return self.agent.by_slot(games, rows, sum(answers) / self._askings)  # type: ignore[arg-type]

    def play_on(self, games: GameSet, firsts: np.ndarray) -> np.ndarray:
        """Finish the rounds, with the same luck in copies of a game. Returns each one's moves."""
        rows, made = games.rows, np.zeros_like(games.rows)
        while len(rows := games.unfinished(rows)):
            for start in range(0, len(rows), ROWS_AT_ONCE):
                part = rows[start : start + ROWS_AT_ONCE]
                games.play(part, self.moves(games, part, firsts[part]))
            made[rows] += 1
        return made

    def moves(self, games: GameSet, rows: np.ndarray, firsts: np.ndarray) -> np.ndarray:
        luck, actions = np.empty(len(rows)), np.empty_like(rows)
        worlds.shared_luck(games.games, rows, luck)
        choosing.sample(self._ask(games, rows, firsts), luck, actions)
        return self.agent.as_cards(games, rows, actions)

    def _ask(self, games: GameSet, rows: np.ndarray, firsts: np.ndarray) -> np.ndarray:
        agent = self.agent
        seen = games.observe(rows, games.turns(rows), agent.reads)
        return agent.chances_as_played(*seen, agent.memory_in_round(firsts))[0]
