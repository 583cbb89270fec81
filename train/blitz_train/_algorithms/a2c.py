"""Stable-Baselines3's A2C, in one seat against agents. It knows no masks."""

from dataclasses import dataclass
from typing import Any

from stable_baselines3 import A2C

from blitz_agents import Agent

from .._run import Run
from .._sb3.settings import ActorCritic, check
from .._sb3.training import train_model
from .._settings import make_settings, setting

__all__ = ["STEPS", "Settings", "check", "train"]

STEPS = 4_000_000


@dataclass(frozen=True)
class Settings(ActorCritic):
    games: int = setting(256, 2, 2**16)
    rollout: int = setting(4, 1, 4096)

    def arguments(self, games: int) -> dict[str, Any]:
        return super().arguments(games) | {"normalize_advantage": True}


def train(run: Run) -> Agent:
    return train_model(run, A2C, make_settings(Settings, run.options))
