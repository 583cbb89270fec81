"""Frozen agents at a training table: MLPs that play on its device, and any other on the CPU."""

import itertools
import threading
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import torch
from torch import Tensor

from blitz_agents import Agent, Policy
from blitz_common import derive_key, derive_small_seed
from blitz_env import Step
from blitz_env.internal import COMPACT, GameSet, ask

from ..._kernels.learning import choose_likeliest, sample_actions
from ..._kernels.peek import count_players
from .hardware import Hardware
from .network import Mlp

_ACTIVATIONS = {"relu": torch.relu_, "tanh": torch.tanh_}
_ONE_AT_A_TIME = threading.Lock()  # users' agents may share what they like


def policy_for(agent: Agent, players: int) -> Any:
    """What plays for this agent while so many players are in."""
    return agent.policy_for(players) if hasattr(agent, "policy_for") else agent


def is_mlp(agent: Agent, players: int) -> bool:
    policy = policy_for(agent, players)
    plain = COMPACT.full_name, True, None
    return isinstance(policy, Policy) and (policy.view, policy.masked, policy.epsilon) == plain


class AskedOpponent:
    def __init__(self, agent: Agent) -> None:
        self._agent = agent

    def reseed(self, seed: int) -> None:
        with _ONE_AT_A_TIME:
            self._agent.reseed(derive_small_seed(seed, "opponent"))

    def moves(self, games: GameSet, rows: Tensor, step: Step) -> np.ndarray:
        with _ONE_AT_A_TIME:
            return ask(self._agent, games, rows.numpy())


class _Frozen:
    def __init__(self, policy: Policy, hardware: Hardware) -> None:
        def tensors(arrays: Sequence[np.ndarray], device: str) -> list[Tensor]:
            return [torch.tensor(each, device=device) for each in arrays]

        layers = tensors([part for layer in policy.layers for part in layer], hardware.networks)
        self._mlp = Mlp(layers, hardware.dtype, _ACTIVATIONS[policy.activation])
        self._normalize = tensors(policy.normalize or (), hardware.games.name)

    def __call__(self, features: Tensor) -> Tensor:
        if self._normalize:
            mean, scale, clip = self._normalize
            features = ((features - mean) * scale).clamp(-clip, clip)
        return self._mlp(features)


class MlpOpponent:
    """It works in the learner's precision, so in a near tie it can choose another move."""

    def __init__(self, agent: Any, players: int, hardware: Hardware) -> None:
        self._deterministic = agent.deterministic
        # Each network, with the fewest players in that it plays for.
        groups = itertools.groupby(range(2, players + 1), lambda size: policy_for(agent, size))
        self._networks = [(next(sizes), _Frozen(each, hardware)) for each, sizes in groups]

    def reseed(self, seed: int) -> None:
        self._keys = (derive_key(seed, "opponent", count) for count in itertools.count())

    def moves(self, games: GameSet, rows: Tensor, step: Step) -> Any:
        features = torch.as_tensor(step.observation).index_select(0, rows)
        masks = torch.as_tensor(step.action_mask).index_select(0, rows)
        logits, actions = self._logits(games, rows, features), torch.empty_like(rows)
        if self._deterministic:
            games.device.run(choose_likeliest, len(rows), logits, masks, actions)
        else:
            drawn = next(self._keys), actions, torch.empty_like(logits[0])
            games.device.run(sample_actions, len(rows), logits, masks, *drawn)
        return games.card_actions(rows, actions, COMPACT)

    def _logits(self, games: GameSet, rows: Tensor, features: Tensor) -> Tensor:
        *smaller, (most, network) = self._networks
        logits = network(features)
        if smaller:
            players = torch.empty_like(rows)
            games.device.run(count_players, len(rows), games.games, rows, players)
            for fewest, network in reversed(smaller):
                (own,) = ((players >= fewest) & (players < most)).nonzero(as_tuple=True)
                logits[:, own], most = network(features[own]), fewest
        return logits


Opponent: TypeAlias = AskedOpponent | MlpOpponent
