"""The games that experience comes from: all seats learning, or one against frozen agents."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np

from blitz_agents.internal import MatchOdds
from blitz_env import Rules
from blitz_env.internal import GameSet, OneSeatGames, Opponents, Options

from .odds import odds_reward


class TrainingGames(ABC):
    """Games at one table size. `features`, `masks` and `seats` are the decisions now waiting."""

    features: np.ndarray
    masks: np.ndarray
    seats: np.ndarray

    def __init__(self, count: int, rules: Rules, episode: str, reward: str) -> None:
        reward = "round" if episode == "round" else reward  # a single round has no match to win
        paid = "round" if reward == "round" else "match"
        self.set = GameSet(count, rules, Options.of(episode, paid, view="compact"))
        self.players, self._reward, self._odds = rules.players, reward, MatchOdds(rules.tokens)

    def step(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Play on. Returns the rows where a round ended, and by seat its reward and ends."""
        lives = self.set.games["seats"]["lives"][:, : self.players]
        before = lives.copy()
        rewards, terminated, round_over, done = self._play(actions)
        rows = np.flatnonzero(round_over | done)
        rewards, ends = rewards[rows], terminated[rows] | (self._reward != "match")
        if self._reward == "odds":
            chance, stake = self._odds.chances(before[rows])
            after = np.where(done[rows, None], rewards > 0, self._odds.chances(lives[rows])[0])
            rewards = odds_reward(chance, after, stake)
        # A round that ended as a new match was dealt is no decision's doing.
        self.set.pay(np.flatnonzero(done))
        return rows, rewards, ends

    @abstractmethod
    def _play(self, actions: np.ndarray) -> tuple[np.ndarray, ...]: ...

    @abstractmethod
    def _look(self) -> None:
        """Read the waiting decisions afresh."""

    def reseed(self, seed: int) -> None:  # noqa: B027
        """Restart the random numbers of any frozen agents."""

    def load(self, arrays: Mapping[str, np.ndarray]) -> None:
        self.set.load(arrays)
        self._look()


class SelfPlayGames(TrainingGames):
    def __init__(self, count: int, rules: Rules, episode: str, reward: str, seed: int) -> None:
        super().__init__(count, rules, episode, reward)
        self.set.start(seed)
        self._look()

    def _look(self) -> None:
        self._step = step = self.set.current()
        self.features, self.masks, self.seats = step.observation, step.action_mask, step.seat

    def _play(self, actions: np.ndarray) -> tuple[np.ndarray, ...]:
        step = self.set.step(actions, out=self._step)  # in place, so `features` follows
        return step.rewards, step.terminated, step.round_over, step.done


class VersusGames(TrainingGames):
    def __init__(
        self, count: int, rules: Rules, episode: str, reward: str, seed: int, opponent: Any
    ) -> None:
        super().__init__(count, rules, episode, reward)
        self._one_seat = OneSeatGames(self.set, Opponents(opponent, rules, seed))
        self._one_seat.start(seed)
        self.seats = np.zeros(count, np.int64)
        self._look()

    def _look(self) -> None:
        self.features, self.masks = self._one_seat.observe()

    def set_opponents(self, opponent: Any) -> None:
        self._one_seat.seat(Opponents(opponent, self.set.rules, 0))

    def reseed(self, seed: int) -> None:
        self._one_seat.opponents.reseed(seed)

    def _play(self, actions: np.ndarray) -> tuple[np.ndarray, ...]:
        own_rewards, done, round_over, _ = self._one_seat.step(actions)
        self._one_seat.restart(np.flatnonzero(done))
        self._look()
        rewards = np.zeros((len(done), self.players))
        rewards[:, 0] = own_rewards
        return rewards, np.broadcast_to(done[:, None], rewards.shape), round_over, done
