"""Stable-Baselines3 models as agents. Importing this does not import PyTorch."""

import contextlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from blitz_common import InputError, PathLike, checked_seed, require
from blitz_env import Rules

from ..agent import Agent
from ..network import is_onnx
from .archive import read_zip
from .inputs import statistics
from .models import Model


def from_sb3(
    model: Any,
    path: PathLike | None = None,
    *,
    vec_normalize: Any = None,
    deterministic: bool = True,
    seed: int | None = 0,
    preprocess: Callable[[np.ndarray], np.ndarray] | None = None,
) -> Agent:
    """A frozen agent that picks the same moves as `model.predict`, on any view.

    A `path` that ends in .onnx holds any network, and any other a plain `MlpPolicy` with ReLU or
    Tanh. `vec_normalize` is the VecNormalize that the model learnt under, by default its own, or
    False for none. `preprocess` repeats what any other wrapper did to a batch of observations.
    """
    algorithms = require("stable_baselines3.common.base_class", "train")
    if not isinstance(model, algorithms.BaseAlgorithm):
        hint = " For a saved model, load 'sb3:model.zip'." if isinstance(model, str | Path) else ""
        raise InputError(f"Expected a Stable-Baselines3 model, not {model!r}.{hint}")
    own = model.get_vec_normalize_env()
    normalize = statistics("This model", vars(model), own, vec_normalize, told=bool(preprocess))
    epsilon = getattr(model, "exploration_rate", None)
    parts = Model(model.policy, _rules_of(model), normalize, preprocess, epsilon)
    agent = parts.agent(deterministic, checked_seed(seed), plain=not is_onnx(path))
    agent.name = type(model).__name__
    if path is not None:
        agent.save(path)
    return agent


def load_zip(path: Path, seed: int) -> Agent:
    network, saved = read_zip(path)
    statistics(str(path), saved, None, None, told=False)
    return Model(network, None, None, None, saved.get("exploration_rate")).agent(True, seed)


def _rules_of(model: Any) -> Rules | None:
    env = model.get_env()
    with contextlib.suppress(EOFError, OSError):  # its worker processes may be closed
        if env is not None and env.has_attr("rules"):
            rules = env.get_attr("rules", 0)[0]
            return rules if isinstance(rules, Rules) else None
    return None
