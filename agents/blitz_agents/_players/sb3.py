"""Stable-Baselines3 models as agents. Importing this does not import PyTorch."""

import contextlib
import inspect
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from blitz_common import InputError, PathLike, checked_seed, naming_file, require
from blitz_env import Rules
from blitz_env.internal import View, view_of_width
from blitz_env.internal.engine import replace_illegal

from .agent import Agent
from .policy import Network, Policy

MODEL_FILE = "model.zip"
_Normalize = tuple[np.ndarray, np.ndarray, float]  # mean, scale, clip


def from_sb3(
    model: Any,
    path: PathLike | None = None,
    *,
    vec_normalize: Any = None,
    deterministic: bool = True,
    seed: int | None = 0,
) -> Agent:
    """An agent that picks the same moves as `model.predict`, on any view.

    An `MlpPolicy` with ReLU or Tanh becomes a `Policy`, which plays without PyTorch, and `path`
    saves that, replacing any file there. Any other network, a recurrent one too, is copied and
    called for each move. `vec_normalize` is the VecNormalize that it learnt under, by default the
    model's own, or False if it learnt from Blitz's observations as they are.
    """
    algorithms = require("stable_baselines3.common.base_class", "train")
    if not isinstance(model, algorithms.BaseAlgorithm):
        hint = " For a saved model, load 'sb3:model.zip'." if isinstance(model, str | Path) else ""
        raise InputError(f"Expected a Stable-Baselines3 model, not {model!r}.{hint}")
    wrapper = model.get_vec_normalize_env() if vec_normalize is None else vec_normalize
    if wrapper is None:
        _check_raw_inputs("This model", model.policy, vars(model))
    normalize = _statistics(wrapper) if wrapper else None
    agent = _as_agent(model.policy, normalize, _rules_of(model), deterministic, checked_seed(seed))
    agent.name = type(model).__name__
    if path is not None:
        if not isinstance(agent, Policy):
            raise InputError(
                "A policy file holds only a plain MlpPolicy with ReLU or Tanh. This model still "
                "plays as from_sb3(model), or as sb3:model.zip after model.save."
            )
        agent.save(path)
    return agent


def load_zip(path: Path, seed: int) -> Agent:
    """The agent in a file of `model.save`. Opening one unpickles it, as SB3 itself does."""
    if path.is_dir():
        path = path / MODEL_FILE
    elif not path.exists() and not path.suffix:
        path = path.with_suffix(".zip")  # as `model.save` does
    _check_archive(path)
    torch = require("torch", "train")
    files = require("stable_baselines3.common.save_util", "train")
    try:
        data, weights, _ = files.load_from_zip_file(path, device="cpu")
        # Only the network is built, from the class that the file names. That serves every
        # algorithm, makes no replay buffer, and leaves the caller's random generators alone.
        with torch.random.fork_rng(devices=[]):
            network = data["policy_class"](
                data["observation_space"],
                data["action_space"],
                lambda progress: 0.0,
                **data["policy_kwargs"],
            )
        network.load_state_dict(weights["policy"])
    except Exception as error:  # unpickling can raise anything
        raise InputError(f"{path} is not a model that can be opened here: {error!r}") from error
    _check_raw_inputs(str(path), network, data)
    return _as_agent(network, None, None, True, seed)


def _check_raw_inputs(name: str, network: Any, saved: Mapping[str, Any]) -> None:
    """Refuse a model whose own records show other inputs than Blitz's, or cannot rule them out."""
    view, players = _view_of(network)
    if (last := saved.get("_last_obs")) is not None:
        doubtful = not view.holds(last, players)
    else:  # Loading with an environment drops it. On-policy, only VecNormalize leaves this one.
        doubtful = "rollout_buffer_class" in saved and saved.get("_last_original_obs") is not None
    if doubtful:
        raise InputError(
            f"{name} learnt under a wrapper such as VecNormalize, whose statistics it does not "
            "hold. Pass it to from_sb3 as vec_normalize=, or False if it changed no observation."
        )


def _check_archive(path: Path) -> None:
    if not path.is_file():
        raise InputError(f"There is no Stable-Baselines3 model at {path}")
    try:
        with naming_file(path), zipfile.ZipFile(path) as archive:
            names = set(archive.namelist())
    except zipfile.BadZipFile:
        hint = " For a policy file, leave out 'sb3:'." if path.suffix == ".safetensors" else ""
        raise InputError(f"{path} is cut off, damaged or not a zip file.{hint}") from None
    if not {"data", "policy.pth"} <= names:
        raise InputError(f"{path} is a zip file, but not a Stable-Baselines3 model")


def _rules_of(model: Any) -> Rules | None:
    env = model.get_env()
    with contextlib.suppress(EOFError, OSError):  # its worker processes may be closed
        if env is not None and env.has_attr("rules"):
            rules = env.get_attr("rules", 0)[0]
            return rules if isinstance(rules, Rules) else None
    return None


def _statistics(wrapper: Any) -> _Normalize | None:
    if not isinstance(wrapper, require("stable_baselines3.common.vec_env", "train").VecNormalize):
        raise InputError(f"vec_normalize must be a VecNormalize, not {wrapper!r}")
    if not wrapper.norm_obs:
        return None
    scale = 1 / np.sqrt(wrapper.obs_rms.var + wrapper.epsilon)
    return wrapper.obs_rms.mean.copy(), scale, min(wrapper.clip_obs, float(np.finfo("f4").max))


def _view_of(network: Any) -> tuple[View, int]:
    seen, chosen = network.observation_space, network.action_space
    if isinstance(seen, spaces.Box) and len(seen.shape) == 1:
        view, players = view_of_width(seen.shape[0])
        if view and chosen == spaces.Discrete(view.actions.count):
            return view, players
    raise InputError(
        "This model was not made for a view of Blitz: it has observations of shape "
        f"{seen.shape} and the actions {chosen}"
    )


def _as_agent(
    network: Any, normalize: _Normalize | None, rules: Rules | None, deterministic: bool, seed: int
) -> Agent:
    view, _ = _view_of(network)
    masked = "action_masks" in inspect.signature(network.predict).parameters
    plain = _plain_layers(network)
    if plain is None:
        kind = RecurrentModel if hasattr(network, "lstm_actor") else CalledModel
        return kind(network, masked, normalize, deterministic, seed)
    layers, activation = plain
    return Policy(
        layers,
        view=view.full_name,
        activation=activation,
        rules=rules,
        deterministic=deterministic,
        masked=masked,
        normalize=normalize,
        seed=seed,
    )


def _plain_layers(network: Any) -> tuple[list[tuple[np.ndarray, np.ndarray]], str] | None:
    """The layers and activation that choose the move, or None if they are no plain MLP."""
    from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
    from stable_baselines3.common.policies import ActorCriticPolicy
    from stable_baselines3.common.torch_layers import FlattenExtractor
    from stable_baselines3.dqn.policies import DQNPolicy
    from torch import nn

    # Exact types, since a subclass may compute anything.
    modules: list[Any]
    if type(network) is DQNPolicy:
        extractor, modules = network.q_net.features_extractor, list(network.q_net.q_net)
    elif type(network) in (ActorCriticPolicy, MaskableActorCriticPolicy):
        extractor = network.pi_features_extractor
        modules = [*network.mlp_extractor.policy_net, network.action_net]
    else:
        return None
    linears, between = modules[::2], {type(module) for module in modules[1::2]}
    if type(extractor) is not FlattenExtractor or {type(each) for each in linears} != {nn.Linear}:
        return None
    if not (between <= {nn.ReLU} or between == {nn.Tanh}):
        return None
    layers = [(each.weight.numpy(force=True), each.bias.numpy(force=True)) for each in linears]
    return layers, "tanh" if nn.Tanh in between else "relu"


class CalledModel(Network):
    """A copy of a network that `Policy` cannot express, asked through its own `predict`."""

    def __init__(
        self,
        network: Any,
        masked: bool,
        normalize: _Normalize | None,
        deterministic: bool,
        seed: int,
    ) -> None:
        super().__init__(_view_of(network)[0], network.observation_space.shape[0])
        # Pickled, since `deepcopy` refuses the tensors that training leaves in a network.
        self._network, self._masked = cloudpickle.loads(cloudpickle.dumps(network)), masked
        self._normalize, self.deterministic = normalize, deterministic
        self.reseed(seed)

    def act(self, observations: ArrayLike, masks: ArrayLike) -> Any:
        return self._predict(observations, masks, None)[0]

    def _predict(self, observations: ArrayLike, masks: ArrayLike, state: Any) -> tuple[Any, Any]:
        import torch

        inputs, allowed, card_actions, legal = self._inputs(observations, masks)
        if not len(inputs):
            return np.zeros(0, np.int64), state
        if self._normalize:
            mean, scale, clip = self._normalize
            inputs = np.clip((inputs - mean) * scale, -clip, clip)
        options = {"action_masks": allowed} if self._masked else {}
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(int(self._rng.integers(np.iinfo(np.int64).max)))
            chosen, state = self._network.predict(
                inputs.astype(np.float32), state, deterministic=self.deterministic, **options
            )
        actions = card_actions[np.arange(len(inputs)), chosen]
        replace_illegal(legal, actions)
        return actions, state


class RecurrentModel(CalledModel):
    """RecurrentPPO. A seat remembers its LSTM's hidden and cell states: (2, layers, size)."""

    def initial_state(self) -> np.ndarray:
        lstm = self._network.lstm_actor
        return np.zeros((2, lstm.num_layers, lstm.hidden_size), np.float32)

    def act(self, observations: ArrayLike, masks: ArrayLike, state: ArrayLike) -> Any:  # type: ignore[override]
        by_layer = np.ascontiguousarray(np.moveaxis(np.asarray(state), 0, 2))
        actions, after = self._predict(observations, masks, tuple(by_layer))
        return actions, np.moveaxis(np.stack(after), 2, 0)
