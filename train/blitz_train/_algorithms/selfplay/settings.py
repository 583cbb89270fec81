"""The settings of self-play. `docs/training.md` explains each."""

from dataclasses import dataclass

from blitz_env.internal.engine import MAX_PLAYERS

from ..settings import MAX_LAYER, setting


@dataclass(frozen=True)
class Settings:
    games: int = setting(1024, 1, 2**20)
    rollout: int = setting(32, 1, 4096)
    epochs: int = setting(1, 1, 100)
    minibatches: int = setting(8, 1, 4096)
    optimizer: str = setting("muon", choices=("muon", "adam"))
    learning_rate: float = setting(0.003, 0, 1)
    entropy_start: float = setting(0.03, 0, 10)
    entropy_end: float = setting(0.003, 0, 10)
    gae_lambda: float = setting(0.3, 0, 1)
    clip: float = setting(0.2, 0, 10)
    hidden: tuple[int, ...] = setting((128, 128), 1, MAX_LAYER)
    critic_hidden: tuple[int, ...] = setting((128, 64), 1, MAX_LAYER)
    critic_share: float = setting(0.25, 0.01, 1)
    critic_peeks: bool = True
    reward: str = setting("odds", choices=("odds", "round", "match"))
    tables: tuple[int, ...] = setting((), 2, MAX_PLAYERS)
    opponents: tuple[str, ...] = ()
    opponent_share: float = setting(0.5, 0, 1)
    snapshot_share: float = setting(0.0, 0, 1)
    snapshots: int = setting(20, 1, 1000)
    start_from: str = ""
    critic_warmup: float = setting(0.0, 0, 1)
    deterministic: bool = True
    precision: str = setting("auto", choices=("auto", "float32", "bfloat16"))
    threads: int = setting(1, 1, 256)
