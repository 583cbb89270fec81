"""A model's network as an agent: a policy, a copy that is called, or an export of that."""

import copy
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import cloudpickle
import numpy as np
from numpy.typing import ArrayLike

from blitz_common import InputError, PathLike
from blitz_env import Rules
from blitz_env.internal import View
from blitz_env.internal.engine import replace_illegal

from ..export import TOLERANCE, export, sample_positions
from ..network import Network
from ..policy import Policy
from ..torch_modules import Layers, plain_layers
from .inputs import Normalize, view_of


@dataclass(frozen=True)
class Model:
    network: Any  # Stable-Baselines3 calls it the policy
    rules: Rules | None
    normalize: Normalize | None
    preprocess: Callable[[np.ndarray], np.ndarray] | None
    epsilon: float | None  # of a learner of values

    def __reduce__(self) -> tuple[Any, ...]:
        """`preprocess` may be a lambda, and `deepcopy` refuses a network that has trained."""
        return _unpickled, (cloudpickle.dumps(vars(self)),)

    @property
    def view_and_table(self) -> tuple[View, int]:
        return view_of(self.network.observation_space, self.network.action_space)

    @property
    def masked(self) -> bool:
        return "action_masks" in inspect.signature(self.network.predict).parameters

    def agent(self, deterministic: bool, seed: int, plain: bool = True) -> Network:
        """With `plain`, a `Policy` if one can hold the network."""
        mlp = _mlp(self.network) if plain and not self.preprocess else None
        if mlp is None:
            kind = RecurrentModel if hasattr(self.network, "lstm_actor") else CalledModel
            return kind(self, deterministic, seed)
        return Policy(
            mlp[0],
            view=self.view_and_table[0].full_name,
            activation=mlp[1],
            rules=self.rules,
            deterministic=deterministic,
            masked=self.masked,
            normalize=self.normalize,
            epsilon=self.epsilon,
            seed=seed,
        )


def _unpickled(fields: bytes) -> Model:
    return Model(**cloudpickle.loads(fields))


def _mlp(network: Any) -> tuple[Layers, str] | None:
    from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
    from stable_baselines3.common.policies import ActorCriticPolicy
    from stable_baselines3.common.torch_layers import FlattenExtractor
    from stable_baselines3.dqn.policies import DQNPolicy

    # Exact types, since a subclass may compute anything.
    modules: list[Any]
    if type(network) is DQNPolicy:
        extractor, modules = network.q_net.features_extractor, list(network.q_net.q_net)
    elif type(network) in (ActorCriticPolicy, MaskableActorCriticPolicy):
        extractor = network.pi_features_extractor
        modules = [*network.mlp_extractor.policy_net, network.action_net]
    else:
        return None
    return plain_layers(modules) if type(extractor) is FlattenExtractor else None


class CalledModel(Network):
    """A copy of a network that `Policy` cannot express, asked through its own `predict`."""

    def __init__(self, model: Model, deterministic: bool, seed: int) -> None:
        super().__init__(model.view_and_table[0], model.network.observation_space.shape[0])
        self._model, self.deterministic = copy.deepcopy(model), deterministic
        self._model.network.cpu()
        self.rules = model.rules or self.rules
        self.reseed(seed)

    def act(self, observations: ArrayLike, masks: ArrayLike) -> Any:
        return self._act(observations, masks, None)[0]

    def _act(self, observations: ArrayLike, masks: ArrayLike, state: Any) -> tuple[Any, Any]:
        inputs, allowed, card_actions, legal = self._inputs(observations, masks)
        if not len(inputs):
            return np.zeros(0, np.int64), state
        chosen, state = self._predict(inputs, allowed, state, self.deterministic)
        if self._model.epsilon and not self.deterministic:
            exploring = self._rng.random(len(chosen)) < self._model.epsilon
            chosen[exploring] = self._rng.integers(allowed.shape[1], size=exploring.sum())
        actions = card_actions[np.arange(len(inputs)), chosen]
        replace_illegal(legal, actions)
        return actions, state

    def _predict(self, inputs: np.ndarray, masks: np.ndarray, state: Any, best: bool) -> Any:
        import torch

        model, inputs = self._model, inputs.astype(np.float32)
        if model.preprocess:
            inputs = model.preprocess(inputs)
        if model.normalize:
            mean, scale, clip = model.normalize
            inputs = np.clip((inputs - mean) * scale, -clip, clip)
        options = {"action_masks": masks} if model.masked else {}
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(int(self._rng.integers(np.iinfo(np.int64).max)))
            inputs = np.asarray(inputs, np.float32)
            return model.network.predict(inputs, state, deterministic=best, **options)

    def _write(self, path: PathLike) -> None:
        from .scores import Scores

        model, (view, players) = self._model, self._model.view_and_table
        if model.preprocess:
            raise InputError(
                "No file can hold a preprocess function. Put it in a module, for from_torch."
            )
        rules = model.rules or Rules(players=players)
        initial = self.initial_state() if isinstance(self, RecurrentModel) else None
        choice = {
            "deterministic": self.deterministic,
            "masked": model.masked,
            "epsilon": model.epsilon,
        }
        exported = export(Scores(model.network, model.normalize), view, rules, initial, 0, **choice)
        for inputs, masks in sample_positions(view, rules):
            state = None if initial is None else np.repeat(initial[None], len(inputs), 0)
            scores = np.where(
                masks | (not model.masked), exported._run(inputs, masks, state)[0], -np.inf
            )
            theirs = scores[np.arange(len(scores)), self._predict(inputs, masks, None, True)[0]]
            if not np.allclose(theirs, scores.max(1), TOLERANCE, TOLERANCE):
                raise InputError(
                    "This policy chooses its moves in a way of its own, which no export follows"
                )
        exported.save(path)


class RecurrentModel(CalledModel):
    """RecurrentPPO. A seat remembers its LSTM's hidden and cell states: (2, layers, size)."""

    def initial_state(self) -> np.ndarray:
        lstm = self._model.network.lstm_actor
        return np.zeros((2, lstm.num_layers, lstm.hidden_size), np.float32)

    def act(self, observations: ArrayLike, masks: ArrayLike, state: ArrayLike) -> Any:  # type: ignore[override]
        by_layer = np.ascontiguousarray(np.moveaxis(np.asarray(state), 0, 2))
        actions, after = self._act(observations, masks, tuple(by_layer))
        return actions, np.moveaxis(np.stack(after), 2, 0)
