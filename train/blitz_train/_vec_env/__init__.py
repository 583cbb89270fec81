"""The native vector environment of Stable-Baselines3, which is imported on use."""

from typing import TYPE_CHECKING, Any

from blitz_common import require

if TYPE_CHECKING:
    from .vec_env import BlitzVecEnv


def make_vec_env(n_envs: int = 1, **options: Any) -> "BlitzVecEnv":
    """A Stable-Baselines3 `VecEnv` of one-seat games, all stepped by one call.

    `options` are those of `gymnasium.make("blitz_env:Blitz-v0")`: `players` and the other rules,
    `opponents`, `seed`, `view`, `episode`, `reward`, `illegal`, `render_mode` and so on.
    """
    require("stable_baselines3", "train")
    from .vec_env import BlitzVecEnv

    return BlitzVecEnv(n_envs, **options)
