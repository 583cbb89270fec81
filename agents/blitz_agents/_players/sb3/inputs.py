"""What a model learnt from. What its own records do not show, the user has to say.

The records are its last observations as the network got them (`_last_obs`) and, under
VecNormalize, as that got them. Loading a model with an environment drops the first.
"""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from gymnasium import spaces

from blitz_common import InputError, require
from blitz_env.internal import View, find_view, view_of_width

Normalize: TypeAlias = tuple[np.ndarray, np.ndarray, float]  # mean, scale, clip

_REMEDY = (
    "Tell from_sb3 what it learnt from: vec_normalize= its VecNormalize, or False for none; and "
    "preprocess= a function that does what any other wrapper did."
)


def view_of(saved: Mapping[str, Any], named: str | None = None) -> tuple[View, int]:
    """The view and the table size that have this model's spaces."""
    seen, chosen = saved["observation_space"], saved["action_space"]
    if isinstance(seen, spaces.Box) and len(seen.shape) == 1:
        view, players = view_of_width(seen.shape[0])
        own = find_view(named) if named else view
        if view and own and own.name == view.name and chosen == spaces.Discrete(own.actions.count):
            return own, players
    raise InputError(
        f"This model was not made for {f'the {named!r} view' if named else 'a view of Blitz'}: "
        f"it has observations of shape {seen.shape} and the actions {chosen}"
    )


def statistics(
    name: str, saved: Mapping[str, Any], own: Any, given: Any, preprocessed: bool
) -> Normalize | None:
    """What to normalise by. `saved` has the model's attributes, and `own` is its VecNormalize.

    `given` is the user's VecNormalize or False, and `preprocessed` that they named another wrapper.
    """
    wrapper: Any = own if given is None else given or None
    kind = require("stable_baselines3.common.vec_env", "train").VecNormalize
    if not issubclass(type(wrapper), kind | None):
        raise InputError(f"vec_normalize must be a VecNormalize, not {wrapper!r}")
    normalising = wrapper is not None and wrapper.norm_obs
    view, players = view_of(saved)
    raw = saved.get("_last_original_obs" if normalising else "_last_obs")
    if raw is not None and not preprocessed and not view.holds(raw, players):
        raise InputError(f"{name} learnt from other observations than Blitz gives. {_REMEDY}")
    if normalising and saved.get("num_timesteps") and not _could_have_served(wrapper, saved):
        raise InputError(f"{name} did not learn under this VecNormalize. {_REMEDY}")
    if given is None and not _records_show_it(wrapper, saved, preprocessed):
        raise InputError(f"{name} does not record which wrappers it learnt under. {_REMEDY}")
    if not normalising:
        return None
    scale = 1 / np.sqrt(wrapper.obs_rms.var + wrapper.epsilon)
    return wrapper.obs_rms.mean.copy(), scale, min(wrapper.clip_obs, float(np.finfo("f4").max))


def _could_have_served(wrapper: Any, saved: Mapping[str, Any]) -> bool:
    """Not if it has seen no more than a reset, or if the model kept no original observations."""
    fitted = wrapper.obs_rms.count > wrapper.num_envs + 1
    return bool(fitted) and saved.get("_last_original_obs") is not None


def _records_show_it(wrapper: Any, saved: Mapping[str, Any], preprocessed: bool) -> bool:
    if not saved.get("num_timesteps"):  # it is new, unless `set_parameters` brought an optimiser
        optimizer = getattr(saved.get("policy"), "optimizer", None)
        return not (optimizer and optimizer.state)
    last, original = saved.get("_last_obs"), saved.get("_last_original_obs")
    if last is None:  # statistics that it learnt under have seen about as many observations
        counted = wrapper is not None and wrapper.norm_obs
        return bool(counted and wrapper.obs_rms.count >= saved["num_timesteps"] / 2)
    # What another wrapper changed cannot be told from what a lost VecNormalize did.
    lost = wrapper is None and original is not None and not np.array_equal(last, original)
    return not (preprocessed and lost)
