"""The settings of self-play. `docs/training.md` explains each."""

from typing import Annotated, Literal

from blitz_common.models import Range, Settings
from blitz_env.internal.engine import MAX_PLAYERS

from ..settings import Layers, Share, Threads, Weight
from ..shared.hardware import Precision
from ..shared.schedule import Count, Epochs, Games


class SelfPlaySettings(Settings):
    games: Games = 1024
    rollout: Count = 32
    epochs: Epochs = 1
    minibatches: Count = 8
    optimizer: Literal["muon", "adam"] = "muon"
    learning_rate: Share = 0.003
    entropy_start: Weight = 0.03
    entropy_end: Weight = 0.003
    gae_lambda: Share = 0.3
    clip: Weight = 0.2
    hidden: Layers = (128, 128)
    critic_hidden: Layers = (128, 64)
    critic_share: Annotated[float, Range(0.01, 1)] = 0.25
    critic_peeks: bool = True
    reward: Literal["odds", "round", "match"] = "odds"
    tables: tuple[Annotated[int, Range(2, MAX_PLAYERS)], ...] = ()
    opponents: tuple[str, ...] = ()
    opponent_share: Share = 0.5
    snapshot_share: Share = 0.0
    snapshots: Annotated[int, Range(1, 1000)] = 20
    start_from: str = ""
    critic_warmup: Share = 0.0
    deterministic: bool = True
    precision: Precision = "auto"
    threads: Threads = 1
