"""What a model learnt from. The user's word counts, unless the model's own records refute it."""

import warnings
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from gymnasium import spaces

from blitz_common import InputError, require
from blitz_env.internal import View, view_of_width

Normalize: TypeAlias = tuple[np.ndarray, np.ndarray, float]  # mean, scale, clip

_REMEDY = (
    "Tell from_sb3 what it learnt from: vec_normalize= its VecNormalize, or False for Blitz's own "
    "observations; preprocess= a function that does what any other wrapper did."
)


def view_of(seen: Any, chosen: Any) -> tuple[View, int]:
    """The view and the table size that have these spaces."""
    if isinstance(seen, spaces.Box) and len(seen.shape) == 1:
        view, players = view_of_width(seen.shape[0])
        if view and chosen == spaces.Discrete(view.actions.count):
            return view, players
    raise InputError(
        "This model was not made for a view of Blitz: it has observations of shape "
        f"{seen.shape} and the actions {chosen}"
    )


def statistics(
    name: str, saved: Mapping[str, Any], own: Any, given: Any, told: bool
) -> Normalize | None:
    """What to normalise by. `saved` has the model's attributes, and `own` is its VecNormalize.

    `given` is the user's VecNormalize or False, and `told` that they named another wrapper.
    """
    view, players = view_of(saved["observation_space"], saved["action_space"])
    wrapper: Any = own if given is None else given or None
    kind = require("stable_baselines3.common.vec_env", "train").VecNormalize
    if not issubclass(type(wrapper), kind | None):
        raise InputError(f"vec_normalize must be a VecNormalize, not {wrapper!r}")
    normalising = getattr(wrapper, "norm_obs", False)
    # Stable-Baselines3 keeps the last observations as the network got them and, under
    # VecNormalize, as that got them. Loading a model with an environment drops the first kind.
    raw = saved.get("_last_original_obs" if normalising else "_last_obs")
    if raw is not None and not told and not view.holds(raw, players):
        raise InputError(f"{name} learnt from other observations than Blitz gives. {_REMEDY}")
    if saved.get("num_timesteps") and normalising:
        _check_fitted(name, saved, wrapper, given is not None)
    if saved.get("num_timesteps") and wrapper is None and given is None:
        _check_unwrapped(name, saved, view.space(players), told)
    if not normalising:
        return None
    scale = 1 / np.sqrt(wrapper.obs_rms.var + wrapper.epsilon)
    return wrapper.obs_rms.mean.copy(), scale, min(wrapper.clip_obs, float(np.finfo("f4").max))


def _check_fitted(name: str, saved: Mapping[str, Any], wrapper: Any, given: bool) -> None:
    """Statistics that a model learnt under have seen about as many observations as it has."""
    seen, steps = wrapper.obs_rms.count, saved["num_timesteps"]
    in_use = saved.get("_last_obs") is not None and not given  # they may have been frozen early
    too_few = seen < steps / 2 and not in_use
    if saved.get("_last_original_obs") is None or seen < 1 or (too_few and not given):
        raise InputError(f"{name} did not learn under this VecNormalize. {_REMEDY}")
    if too_few:
        doubt = f"learnt for {steps:,} steps, and this VecNormalize has seen only {seen:,.0f}"
        warnings.warn(f"{name} {doubt}. Is it the right one?", stacklevel=4)


def _check_unwrapped(name: str, saved: Mapping[str, Any], space: spaces.Box, told: bool) -> None:
    """For a model whose last observations do not show that it learnt without a VecNormalize."""
    if saved.get("_last_obs") is not None and not told:
        return
    replays = "replay_buffer_class" in saved  # such a learner keeps originals in any case
    reshaped = not told and not np.array_equal(saved["observation_space"].high, space.high)
    if reshaped or (saved.get("_last_original_obs") is not None and not replays):
        raise InputError(f"{name} learnt under a wrapper that it no longer has. {_REMEDY}")
    if replays:
        doubt = "does not record whether it learnt under VecNormalize, and plays as if not"
        warnings.warn(f"{name} {doubt}. {_REMEDY}", stacklevel=4)
