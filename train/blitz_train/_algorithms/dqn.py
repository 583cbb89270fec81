"""Stable-Baselines3's DQN, in one seat against agents. It knows no masks."""

from dataclasses import dataclass
from typing import Any

from stable_baselines3 import DQN

from blitz_agents import Agent

from .._run import Run
from .._sb3.settings import Shared, check
from .._sb3.training import train_model
from .._settings import make_settings, setting

__all__ = ["STEPS", "Settings", "check", "train"]

STEPS = 4_000_000
_WARM_UP_DECISIONS = 8  # in each game, before the first update


@dataclass(frozen=True)
class Settings(Shared):
    games: int = setting(256, 2, 2**16)
    rollout: int = setting(1, 1, 4096)
    learning_rate: float = setting(0.001, 0, 1)
    gamma: float = setting(0.99, 0, 1)
    buffer: int = setting(100_000, 1, 10**9)
    batch: int = setting(512, 1, 2**20)
    updates: int = setting(1, 1, 1000)
    n_steps: int = setting(1, 1, 100)
    target_interval: int = setting(32, 1, 10**6)
    epsilon_end: float = setting(0.05, 0, 1)
    exploration_share: float = setting(0.2, 0.001, 1)

    def stored_observations(self) -> int:
        """Each transition has two."""
        return 2 * self.buffer

    def arguments(self, games: int) -> dict[str, Any]:
        return {
            "train_freq": self.rollout,
            "gradient_steps": self.updates,
            "buffer_size": self.buffer,
            "batch_size": self.batch,
            "learning_starts": _WARM_UP_DECISIONS * games,
            "n_steps": self.n_steps,
            "target_update_interval": self.target_interval * games,
            "exploration_final_eps": self.epsilon_end,
            "exploration_fraction": self.exploration_share,
        }


def train(run: Run) -> Agent:
    return train_model(run, DQN, make_settings(Settings, run.options))
