"""An agent's policy in every information state of a subgame."""

import threading
from typing import Any

import numpy as np

from blitz_common import InputError, check_takes, reworded
from blitz_env.internal import GameSet, find_view
from blitz_env.internal.engine import ACTIONS, SLOTS

from .._kernels.tree import lay_tables
from .._players.agent import Agent, UserAgent
from .._players.strategy import Strategy
from .game import ONE_ROUND, Progress, Subgame

_STATES_AT_ONCE = 2048  # keeps their games and observations in cache
_ROUNDING = 1e-3  # allowed in a sum of probabilities, which may have come in half precision


class Questioner:
    """Asks an agent for its probabilities if it samples, and else for its moves."""

    def __init__(self, agent: Agent) -> None:
        self._agent, self._view = agent, find_view(agent.observes)
        self._player: Any = agent._player if isinstance(agent, UserAgent) else agent
        self._turn = threading.Lock()  # an agent need not be safe to call from two threads
        self._remembers = hasattr(agent, "initial_state")
        if self._remembers and not isinstance(agent, Strategy):
            raise InputError(
                f"{agent.name} has memory (initial_state), so its moves can depend on the order "
                "of its own draws and on earlier rounds. Exact answers need an agent whose moves "
                "depend only on the public history and its present hand."
            )
        deterministic = getattr(self._player, "deterministic", None)
        self._trusted = deterministic is not None
        probabilities = getattr(self._player, "probabilities", None)
        self.samples = not deterministic if self._trusted else probabilities is not None
        if self.samples:
            if probabilities is None:
                raise self._no_probabilities("samples its moves")
            check_takes(f"{agent.name}.probabilities", probabilities, "observations", "masks")

    def _no_probabilities(self, evidence: str) -> InputError:
        return InputError(
            f"{self._agent.name} {evidence}, and one draw of its moves is not its policy. An agent "
            "that samples needs probabilities(observations, masks) to be scored exactly."
        )

    def policy(self, subgame: Subgame, report: Progress) -> np.ndarray:
        """The chance (states, 4) of each move."""
        _, counts, hands = subgame.states
        decisions = np.repeat(np.arange(len(counts), dtype=np.int32), counts)
        games = GameSet(_STATES_AT_ONCE, subgame.game.rules, ONE_ROUND, seed=0)
        chances = np.empty((len(hands), SLOTS))
        for start in range(0, len(hands), _STATES_AT_ONCE):
            part = slice(start, start + _STATES_AT_ONCE)
            cards = subgame.game.hands.cards[hands[part]]
            rows, actions = np.arange(len(cards)), np.empty((len(cards), SLOTS), np.int64)
            lay_tables(subgame.tree.games, decisions[part], cards, games.games, actions)
            # All that a strategy remembers is the first discard.
            memory = [np.full(len(rows), subgame.first_discard)] if self._remembers else []
            if self.samples:
                chances[part] = self._probabilities(games, rows, actions, memory)
            else:
                chances[part] = actions == self._moves(games, rows, memory)[:, None]
            report(start / len(hands))
        return chances

    def _moves(self, games: GameSet, rows: np.ndarray, memory: list[np.ndarray]) -> np.ndarray:
        def answer(rows: np.ndarray) -> np.ndarray:
            seen = games.observe(rows, games.turns(rows), self._view)
            with self._turn:
                moves = self._agent.act(*seen, *memory)
            with reworded(f"The agent {self._agent.name} broke the rules. "):
                return games.vet(rows, moves[0] if memory else moves, self._view, strict=True)[0]

        moves = answer(rows)
        # Backwards, which also shows up an agent that starts its random numbers anew each call.
        if not self._trusted and (answer(rows[::-1].copy()) != moves[::-1]).any():
            raise self._no_probabilities("gave two different moves for one observation")
        return moves

    def _probabilities(
        self, games: GameSet, rows: np.ndarray, actions: np.ndarray, memory: list[np.ndarray]
    ) -> np.ndarray:
        observations, masks = games.observe(rows, games.turns(rows), self._view)
        places = self._in_view(games, rows, actions) + masks.shape[1] * rows[:, None]
        legal = masks.take(places)
        with self._turn:
            given = np.asarray(self._player.probabilities(observations, masks, *memory))
            if given.shape != masks.shape:
                raise InputError(
                    f"{self._agent.name}.probabilities must have the shape of the masks, "
                    f"{masks.shape}, not {given.shape}"
                )
            chances = np.where(legal, given.take(places), 0).astype(np.float64, copy=False)
        totals = chances @ np.ones(SLOTS)
        if not (chances.min() >= 0 and np.abs(totals - 1).max() <= _ROUNDING):
            raise InputError(
                f"{self._agent.name}.probabilities must be 0 or more, and add up to 1 over the "
                "legal actions of each row"
            )
        return chances / totals[:, None]

    def _in_view(self, games: GameSet, rows: np.ndarray, actions: np.ndarray) -> np.ndarray:
        """Card actions as the agent's view numbers them."""
        own = self._view.actions
        if not own.to_cards:
            return actions
        numbers = np.full((len(rows), ACTIONS + 1), own.count - 1)  # the last is never a choice
        for number in range(own.count):
            card_actions = np.full(len(rows), number)
            own.to_cards(len(rows), games.games, rows, card_actions)
            numbers[rows, card_actions] = number
        return np.take_along_axis(numbers, actions, 1)
