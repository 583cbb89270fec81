"""Any Stable-Baselines3 network as a scoring function. Importing this needs PyTorch."""

from collections.abc import Callable
from typing import Any

import cloudpickle
import numpy as np
import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.torch_layers import FlattenExtractor
from stable_baselines3.dqn.policies import DQNPolicy

from blitz_common import InputError, PathLike
from blitz_env import Rules
from blitz_env.internal import View, players_of

from ..honesty import TOLERANCE, sample_positions
from ..network import Network
from ..torch_modules import plain_mlp
from ..torch_scorer import TorchScorer
from .inputs import Normalize


def mlp_of(network: Any) -> dict[str, Any] | None:
    # Exact types, since a subclass may compute anything.
    modules: list[Any]
    if type(network) is DQNPolicy:
        extractor, modules = network.q_net.features_extractor, list(network.q_net.q_net)
    elif type(network) in (ActorCriticPolicy, MaskableActorCriticPolicy):
        extractor = network.pi_features_extractor
        modules = [*network.mlp_extractor.policy_net, network.action_net]
    else:
        return None
    return plain_mlp(modules) if type(extractor) is FlattenExtractor else None


class _Scores(torch.nn.Module):
    """The library has no common call for scores, so each family of networks has a line here."""

    def __init__(self, network: Any, normalize: Normalize | None) -> None:
        super().__init__()
        self.network = network
        self._normalize = normalize and [torch.tensor(part).float() for part in normalize]

    def normalized(self, observations: torch.Tensor) -> torch.Tensor:
        if not self._normalize:
            return observations
        mean, scale, clip = self._normalize
        return ((observations - mean) * scale).clamp(-clip, clip)

    def forward(self, observations: torch.Tensor, state: Any = None) -> Any:
        network, observations = self.network, self.normalized(observations)
        if state is not None:  # RecurrentPPO's hidden and cell states: (N, 2, layers, size)
            features = network.pi_features_extractor(observations)
            hidden, cell = state.permute(1, 2, 0, 3).contiguous()
            outputs, after = network.lstm_actor(features[None], (hidden, cell))
            scores = network.action_net(network.mlp_extractor.forward_actor(outputs[0]))
            return scores, torch.stack(after).permute(2, 0, 1, 3)
        if hasattr(network, "q_net"):
            return network.q_net(observations)
        if hasattr(network, "quantile_net"):
            return network.quantile_net(observations).mean(1)
        if hasattr(network, "get_distribution"):
            return network.get_distribution(observations).distribution.logits
        return network.action_net(network.features_extractor(observations))  # ARS


class ModelScorer(TorchScorer):
    """A frozen copy of the network, checked against its own `predict`."""

    def __init__(
        self,
        network: Any,
        view: View,
        normalize: Normalize | None,
        preprocess: Callable[[np.ndarray], np.ndarray] | None,
        masked: bool,
    ) -> None:
        # `deepcopy` refuses a network that has trained.
        module = _Scores(cloudpickle.loads(cloudpickle.dumps(network)).cpu(), normalize)
        lstm = getattr(network, "lstm_actor", None)
        memory = lstm and np.zeros((2, lstm.num_layers, lstm.hidden_size), np.float32)
        super().__init__(module, view, network.observation_space.shape[0], memory)
        self._preprocess = preprocess
        self._check_against_predict(module, masked)

    def __reduce__(self) -> tuple[Any, ...]:
        """For the same reason, and since `preprocess` may be a lambda."""
        return _unpickled, (cloudpickle.dumps(vars(self)),)

    def _preprocessed(self, observations: np.ndarray) -> np.ndarray:
        floats = observations.astype(np.float32)
        return np.asarray(self._preprocess(floats) if self._preprocess else floats, np.float32)

    def __call__(self, observations: np.ndarray, masks: np.ndarray, state: Any) -> tuple[Any, Any]:
        return super().__call__(self._preprocessed(observations), masks, state)

    def _check_against_predict(self, module: _Scores, masked: bool) -> None:
        table = Rules(players=players_of(self.width, self.view))
        observations, masks = sample_positions(self.view, table)
        state = None if self.memory is None else np.repeat(self.memory[None], len(masks), 0)
        scores = np.where(masks | (not masked), self(observations, masks, state)[0], -np.inf)
        inputs = module.normalized(torch.tensor(self._preprocessed(observations))).numpy()
        options = {"action_masks": masks} if masked else {}
        moves, _ = module.network.predict(inputs, deterministic=True, **options)
        theirs = scores[np.arange(len(moves)), moves]
        if not np.allclose(theirs, scores.max(1), TOLERANCE, TOLERANCE, equal_nan=True):
            raise InputError(
                "This policy does not predict the move that it scores highest. Hand Blitz an "
                "object whose act calls the model's predict."
            )

    def write(self, network: Network, path: PathLike) -> None:
        if self._preprocess:
            raise InputError(
                "No file can hold a preprocess function. Put it in a module, for from_torch."
            )
        super().write(network, path)


def _unpickled(fields: bytes) -> ModelScorer:
    scorer = ModelScorer.__new__(ModelScorer)
    vars(scorer).update(cloudpickle.loads(fields))
    return scorer
