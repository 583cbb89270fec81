"""The settings of self-play. `docs/training.md` explains each."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from blitz_common import whole
from blitz_common.models import Range, Settings
from blitz_env.internal.engine import MAX_PLAYERS

from ..settings import Layers, Share, Threads, Weight
from ..shared.hardware import Precision
from ..shared.schedule import Count, Epochs, Games


def _size_or_rules(table: Any) -> Any:
    return table if isinstance(table, Mapping) else whole("tables", table, 2, MAX_PLAYERS)


class SelfPlaySettings(Settings):
    games: Games = 1024
    rollout: Count = 32
    epochs: Epochs = 1
    minibatches: Count = 8
    optimizer: Literal["muon", "adam"] = "muon"
    learning_rate: Share = 0.004
    entropy_start: Weight = 0.07
    entropy_end: Weight = 0.045
    barrier_start: Weight = 0.0004
    barrier_end: Weight = 0.0004
    sharpness: Annotated[float, Range(1, 100)] = 5.0
    gae_lambda: Share = 0.4
    clip: Weight = 0.2
    hidden: Layers = (128, 96, 64)
    critic_hidden: Layers = (128, 64)
    critic_share: Annotated[float, Range(0.01, 1)] = 0.33
    critic_peeks: bool = True
    reward: Literal["odds", "round", "match"] = "odds"
    tables: tuple[Annotated[int | dict[str, Any], BeforeValidator(_size_or_rules)], ...] = ()
    opponents: tuple[str, ...] = ()
    opponent_share: Share = 0.5
    snapshot_share: Share = 0.0
    snapshots: Annotated[int, Range(1, 1000)] = 20
    start_from: str = ""
    critic_warmup: Share = 0.0
    deterministic: bool = False
    precision: Precision = "auto"
    threads: Threads = 1
