"""The settings of the Stable-Baselines3 algorithms. `docs/algorithms.md` explains each."""

from dataclasses import dataclass
from typing import Any

import blitz_agents
from blitz_common import InputError, check_fits
from blitz_env import Rules
from blitz_env.internal import VIEWS, find_view

from ..settings import MAX_LAYER, setting

SELF = "self"  # among the opponents: the learner's own frozen snapshots
_FLOAT_BYTES = 4
_WARM_UP_DECISIONS = 8  # in each game, before DQN's first update


@dataclass(frozen=True)
class Shared:
    games: int = setting(512, 2, 2**16)
    rollout: int = setting(16, 1, 4096)
    learning_rate: float = setting(0.002, 0, 1)
    gamma: float = setting(1.0, 0, 1)
    hidden: tuple[int, ...] = setting((128, 64), 1, MAX_LAYER)
    view: str = setting("compact", choices=tuple(VIEWS))
    reward: str = setting("round", choices=("round", "match"))
    opponents: tuple[str, ...] = ("threshold",)
    snapshots: int = setting(20, 1, 1000)
    threads: int = setting(1, 1, 256)

    def stored_observations(self) -> int:
        """A rollout is copied once as it is flattened."""
        return 2 * self.games * self.rollout

    def arguments(self, games: int) -> dict[str, Any]:
        """What the algorithm's constructor takes beside the settings above."""
        raise NotImplementedError


@dataclass(frozen=True)
class ActorCritic(Shared):
    gae_lambda: float = setting(0.7, 0, 1)
    entropy_start: float = setting(0.03, 0, 10)
    entropy_end: float = setting(0.003, 0, 10)

    def arguments(self, games: int) -> dict[str, Any]:
        return {"n_steps": self.rollout, "gae_lambda": self.gae_lambda}


@dataclass(frozen=True)
class PPOSettings(ActorCritic):
    epochs: int = setting(1, 1, 100)
    minibatches: int = setting(16, 1, 4096)
    clip: float = setting(0.2, 0, 10)

    def __post_init__(self) -> None:
        if self.rollout % self.minibatches:
            raise InputError(
                f"rollout ({self.rollout}) must be a multiple of minibatches ({self.minibatches})"
            )

    def arguments(self, games: int) -> dict[str, Any]:
        return super().arguments(games) | {
            "batch_size": games * self.rollout // self.minibatches,
            "n_epochs": self.epochs,
            "clip_range": self.clip,
        }


@dataclass(frozen=True)
class A2CSettings(ActorCritic):
    games: int = setting(256, 2, 2**16)
    rollout: int = setting(4, 1, 4096)

    def arguments(self, games: int) -> dict[str, Any]:
        return super().arguments(games) | {"normalize_advantage": True}


@dataclass(frozen=True)
class DQNSettings(Shared):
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


def is_self(opponent: str) -> bool:
    return opponent.strip().lower() == SELF


def check(settings: Shared, rules: Rules) -> None:
    if not settings.opponents:
        raise InputError(f"opponents must name at least one agent, or {SELF!r}")
    for opponent in settings.opponents:
        if not is_self(opponent):
            blitz_agents.load(opponent, rules)
    count = settings.stored_observations()
    width = find_view(settings.view).width(rules.players)
    check_fits(f"{count:,} stored observations", count * width * _FLOAT_BYTES)
