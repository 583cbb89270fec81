"""The native vector environment of Stable-Baselines3, which is imported on use."""

from typing import TYPE_CHECKING, Any

import gymnasium

from blitz_common import require

if TYPE_CHECKING:
    from .vec_env import BlitzVecEnv


def make_vec_env(n_envs: int = 1, **options: Any) -> "BlitzVecEnv":
    """A Stable-Baselines3 `VecEnv` of one-seat games, all stepped by one call.

    `options` are those of `gymnasium.make("blitz_env:Blitz-v1")`, with its defaults: `players`
    and the other rules, `opponents`, `seed`, `view`, `episode`, `reward` and so on.
    """
    require("stable_baselines3", "train")
    from .vec_env import BlitzVecEnv

    return BlitzVecEnv(n_envs, **gymnasium.spec("Blitz-v1").kwargs | options)
