"""Stable-Baselines3 models as agents. Importing this does not import PyTorch."""

import contextlib
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from blitz_common import InputError, PathLike, require
from blitz_env import Rules
from blitz_env.internal import View

from ..network import Network, is_onnx
from ..policy import Policy
from .archive import read_zip
from .inputs import Normalize, statistics, view_of


def from_sb3(
    model: Any,
    path: PathLike | None = None,
    *,
    vec_normalize: Any = None,
    deterministic: bool = True,
    seed: int | None = 0,
    preprocess: Callable[[np.ndarray], np.ndarray] | None = None,
    view: str | None = None,
) -> Network:
    """A frozen agent that picks the same moves as `model.predict`, on any view.

    A `path` that ends in .onnx holds any network, and any other a plain `MlpPolicy` with ReLU or
    Tanh. `vec_normalize` is the VecNormalize that the model learnt under, by default its own, or
    False for none. `preprocess` repeats what any other wrapper did to a batch of observations.
    `view` is the one that it learnt from: by default its environment's, or the newest that fits.
    """
    algorithms = require("stable_baselines3.common.base_class", "train")
    if not isinstance(model, algorithms.BaseAlgorithm):
        hint = " For a saved model, load 'sb3:model.zip'." if isinstance(model, str | Path) else ""
        raise InputError(f"Expected a Stable-Baselines3 model, not {model!r}.{hint}")
    saved, own = vars(model), model.get_vec_normalize_env()
    named, rules = _of_its_space(saved)
    agent = _agent(
        model.policy,
        view_of(saved, view or _of_its_games(model, "view", str) or named)[0],
        statistics("This model", saved, own, vec_normalize, preprocessed=bool(preprocess)),
        preprocess,
        plain=not (preprocess or is_onnx(path)),
        name=type(model).__name__,
        rules=_of_its_games(model, "rules", Rules) or rules,
        epsilon=saved.get("exploration_rate"),
        deterministic=deterministic,
        seed=seed,
    )
    if path is not None:
        agent.save(path)
    return agent


def load_zip(path: Path, name: str, seed: int) -> Network:
    network, saved, digests = read_zip(path)
    # Blitz's own runs use no wrapper, and leave their last observations out of the file.
    own_run = "_last_obs" not in saved and "_last_original_obs" not in saved
    statistics(str(path), saved, None, False if own_run else None, preprocessed=False)
    options: Any = {"name": name, "epsilon": saved.get("exploration_rate"), "seed": seed}
    named, options["rules"] = _of_its_space(saved)
    if own_run and not named:  # it is from when each view had one version
        named = f"{view_of(saved)[0].name}-v0"
    view = view_of(saved, named)[0]
    agent = _agent(network, view, None, None, plain=True, **options)
    agent.digests = digests
    return agent


def _agent(
    network: Any,  # Stable-Baselines3 calls it the policy
    view: View,
    normalize: Normalize | None,
    preprocess: Callable[[np.ndarray], np.ndarray] | None,
    *,
    plain: bool,  # a `Policy`, if one can hold the network
    name: str,
    **options: Any,
) -> Network:
    from .scores import ModelScorer, mlp_of

    options["masked"] = "action_masks" in inspect.signature(network.predict).parameters
    if plain and (mlp := mlp_of(network)):
        policy = Policy(view=view.full_name, normalize=normalize, **mlp, **options)
        policy.name = name
        return policy
    scorer = ModelScorer(network, view, normalize, preprocess, options["masked"])
    return Network(scorer, name, **options).vetted()


def _of_its_space(saved: dict[str, Any]) -> tuple[str | None, Rules | None]:
    """The view and the rules of the environment with which the model was made, if it says."""
    game = getattr(saved["observation_space"], "blitz", None)
    return (game["view"], Rules.from_dict(game["rules"])) if game else (None, None)


def _of_its_games(model: Any, name: str, kind: type) -> Any:
    env = model.get_env()
    with contextlib.suppress(EOFError, OSError):  # its worker processes may be closed
        if env is not None and env.has_attr(name):
            value = env.get_attr(name, 0)[0]
            return value if isinstance(value, kind) else None
    return None
