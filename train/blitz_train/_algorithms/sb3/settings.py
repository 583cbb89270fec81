"""The settings of the Stable-Baselines3 algorithms. `docs/algorithms.md` explains each."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, model_validator

import blitz_agents
from blitz_common import InputError, check_fits
from blitz_common.models import Range, Settings
from blitz_env import Rules
from blitz_env.internal import find_view

from ..settings import Layers, Share, Threads, Weight

SELF = "self"  # among the opponents: the learner's own frozen snapshots
_FLOAT_BYTES = 4
_WARM_UP_DECISIONS = 8  # in each game, before DQN's first update


def _known_view(name: str) -> str:
    find_view(tidy := name.strip().lower())
    return tidy


class Shared(Settings):
    games: Annotated[int, Range(2, 2**16)] = 512
    rollout: Annotated[int, Range(1, 4096)] = 16
    learning_rate: Share = 0.002
    gamma: Share = 1.0
    hidden: Layers = (128, 64)
    view: Annotated[str, AfterValidator(_known_view)] = "compact"
    reward: Literal["round", "match"] = "round"
    opponents: tuple[str, ...] = ("threshold",)
    snapshots: Annotated[int, Range(1, 1000)] = 20
    threads: Threads = 1

    def stored_observations(self) -> int:
        """A rollout is copied once as it is flattened."""
        return 2 * self.games * self.rollout

    def arguments(self, games: int) -> dict[str, Any]:
        """What the algorithm's constructor takes beside the settings above."""
        raise NotImplementedError


class ActorCritic(Shared):
    gae_lambda: Share = 0.7
    entropy_start: Weight = 0.03
    entropy_end: Weight = 0.003

    def arguments(self, games: int) -> dict[str, Any]:
        return {"n_steps": self.rollout, "gae_lambda": self.gae_lambda}


class PPOSettings(ActorCritic):
    epochs: Annotated[int, Range(1, 100)] = 1
    minibatches: Annotated[int, Range(1, 4096)] = 16
    clip: Weight = 0.2

    @model_validator(mode="after")
    def _cuts_evenly(self) -> Self:
        if self.rollout % self.minibatches:
            raise InputError(
                f"rollout ({self.rollout}) must be a multiple of minibatches ({self.minibatches})"
            )
        return self

    def arguments(self, games: int) -> dict[str, Any]:
        return super().arguments(games) | {
            "batch_size": games * self.rollout // self.minibatches,
            "n_epochs": self.epochs,
            "clip_range": self.clip,
        }


class A2CSettings(ActorCritic):
    games: Annotated[int, Range(2, 2**16)] = 256
    rollout: Annotated[int, Range(1, 4096)] = 4

    def arguments(self, games: int) -> dict[str, Any]:
        return super().arguments(games) | {"normalize_advantage": True}


class DQNSettings(Shared):
    games: Annotated[int, Range(2, 2**16)] = 256
    rollout: Annotated[int, Range(1, 4096)] = 1
    learning_rate: Share = 0.001
    gamma: Share = 0.99
    buffer: Annotated[int, Range(1, 10**9)] = 100_000
    batch: Annotated[int, Range(1, 2**20)] = 512
    updates: Annotated[int, Range(1, 1000)] = 1
    n_steps: Annotated[int, Range(1, 100)] = 1
    target_interval: Annotated[int, Range(1, 10**6)] = 32
    epsilon_end: Share = 0.05
    exploration_share: Annotated[float, Range(0.001, 1)] = 0.2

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
