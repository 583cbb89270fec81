"""The games that experience comes from: all seats learning, or one against frozen agents."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from blitz_env import BatchEnv, Rules
from blitz_env._one_seat import OneSeatGames

from .odds import MatchOdds, odds_reward


class Table:
    """A batch of games at one table size, in the compact view.

    `features`, `masks` and `seats` describe the decisions now waiting.
    """

    games: np.ndarray
    features: np.ndarray
    masks: np.ndarray
    seats: np.ndarray

    def __init__(self, rules: Rules, reward: str) -> None:
        self.players, self._reward = rules.players, reward
        self._paid = "round" if reward == "round" else "match"
        self._odds = MatchOdds(rules.tokens)

    def step(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Play on. Returns the rows where a round ended, and by seat its reward and ends."""
        lives = self.games["seats"]["lives"][:, : self.players]
        before = lives.copy()
        rewards, terminated, round_over, done = self._play(actions)
        rows = np.flatnonzero(round_over | done)
        rewards, ends = rewards[rows], terminated[rows] | (self._reward != "match")
        if self._reward == "odds":
            chance, stake = self._odds.chances(before[rows])
            after = np.where(done[rows, None], rewards > 0, self._odds.chances(lives[rows])[0])
            rewards = odds_reward(chance, after, stake)
        # A round that ended as a new match was dealt is no decision's doing.
        self.games["round_over"][done] = False
        self.games["seats"]["reward"][done] = 0
        return rows, rewards, ends

    def _play(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        raise NotImplementedError

    def look(self) -> None:
        """Read the waiting decisions afresh."""
        raise NotImplementedError

    def reseed(self, seed: int) -> None:
        """Restart the dice of any frozen agents."""

    def save(self) -> dict[str, np.ndarray]:
        return dict(_columns(self.games))

    def load(self, arrays: Mapping[str, np.ndarray]) -> None:
        for name, column in _columns(self.games):
            column[...] = arrays[name]
        self.look()


def _columns(records: np.ndarray, prefix: str = "") -> Iterator[tuple[str, np.ndarray]]:
    """Records by named field, so that a checkpoint does not depend on their layout."""
    for name in records.dtype.names or ():
        if records[name].dtype.names:
            yield from _columns(records[name], f"{prefix}{name}.")
        else:
            yield prefix + name, records[name]


class SelfPlayTable(Table):
    def __init__(self, count: int, rules: Rules, reward: str, seed: int) -> None:
        super().__init__(rules, reward)
        self._env = BatchEnv(
            count, rules=rules, seed=seed, reward=self._paid, view="compact", copy=False
        )
        self._env.reset()
        self.games = self._env._set.games
        self.look()

    def look(self) -> None:
        step = self._env.current()
        self.features, self.masks, self.seats = step.observation, step.action_mask, step.seat

    def _play(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        step = self._env.step(actions)
        self.features, self.masks, self.seats = step.observation, step.action_mask, step.seat
        return step.rewards, step.terminated, step.round_over, step.done


class VersusTable(Table):
    def __init__(self, count: int, rules: Rules, reward: str, seed: int, opponent: Any) -> None:
        super().__init__(rules, reward)
        self._env = OneSeatGames(
            count,
            rules=rules,
            opponents=opponent,
            reward=self._paid,
            view="compact",
            illegal="raise",
        )
        self._env.reset(seed, None)
        self.games, self.seats = self._env.set.games, np.zeros(count, np.int64)
        self.set_opponents = self._env.set_opponents
        self.look()

    def look(self) -> None:
        self.features, self.masks = self._env.observe()

    def reseed(self, seed: int) -> None:
        self._env.opponents.reseed(seed)

    def _play(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        own_rewards, done, _ = self._env.step(actions)
        round_over = self.games["round_over"].copy()
        self.games["round_over"] = False
        self._env.restart(np.flatnonzero(done))
        self.look()
        rewards = np.zeros((len(done), self.players))
        rewards[:, 0] = own_rewards
        return rewards, np.broadcast_to(done[:, None], rewards.shape), round_over, done
