"""Frozen agents at a training table: MLPs that play on its device, and any other on the CPU."""

import itertools
import threading
from typing import Any, TypeAlias

import numpy as np
import torch
from torch import Tensor

from blitz_agents import Policy
from blitz_agents.internal import Player
from blitz_common import derive_key, derive_small_seed
from blitz_env import Step
from blitz_env.internal import COMPACT, GameSet

from ..._kernels.choosing import choose_likeliest, sample_actions
from ..._kernels.peek import count_players
from .hardware import Hardware
from .network import Mlp, weights_from

_ACTIVATIONS = {"relu": torch.relu_, "tanh": torch.tanh_}
_ONE_AT_A_TIME = threading.Lock()  # users' agents may share what they like


def compact_policy(agent: Player, players: int) -> Policy | None:
    """The network that plays for this agent while so many are in, if it reads a compact view."""
    policy = agent.policy_for(players)
    return policy if policy and policy.reads.name == COMPACT.name else None


def is_mlp(agent: Player, players: int) -> bool:
    policies = (compact_policy(agent, size) for size in range(2, players + 1))
    plain = all(policy and policy.masked and policy.epsilon is None for policy in policies)
    return plain and agent.plays_as_its_policies


class AskedOpponent:
    def __init__(self, agent: Player) -> None:
        self._agent = agent

    def reseed(self, seed: int) -> None:
        with _ONE_AT_A_TIME:
            self._agent.reseed(derive_small_seed(seed, "opponent"))

    def moves(self, games: GameSet, rows: Tensor, step: Step) -> np.ndarray:
        with _ONE_AT_A_TIME:
            return self._agent.moves(games, rows.numpy())


class _Frozen:
    def __init__(self, policy: Policy, hardware: Hardware) -> None:
        self._view, activation = policy.reads, _ACTIVATIONS[policy.activation]
        self._mlp = Mlp(weights_from(policy.layers), hardware.networks, hardware.dtype, activation)
        device = hardware.games.name
        self._normalize = [torch.tensor(each, device=device) for each in policy.normalize or ()]

    def logits(self, games: GameSet, rows: Any, seats: Any) -> Tensor:
        """From the view that the policy names, which need not be the learner's."""
        features = torch.as_tensor(games.observe(rows, seats, self._view)[0])
        if self._normalize:
            mean, scale, clip = self._normalize
            features = ((features - mean) * scale).clamp(-clip, clip)
        return self._mlp(features)


class MlpOpponent:
    """It works in the learner's precision, so in a near tie it can choose another move."""

    def __init__(self, agent: Player, players: int, hardware: Hardware) -> None:
        self._deterministic = not agent.samples
        # Each network, with the numbers of players in that it plays for.
        groups = itertools.groupby(range(2, players + 1), agent.policy_for)
        self._networks = [(_Frozen(each, hardware), list(sizes)) for each, sizes in groups if each]

    def reseed(self, seed: int) -> None:
        self._keys = (derive_key(seed, "opponent", count) for count in itertools.count())

    @torch.no_grad()
    def moves(self, games: GameSet, rows: Tensor, step: Step) -> Any:
        masks = torch.as_tensor(step.action_mask).index_select(0, rows)
        logits = self._logits(games, rows, torch.as_tensor(step.seat)[rows])
        actions = torch.empty_like(rows)
        if self._deterministic:
            games.device.run(choose_likeliest, len(rows), logits, masks, actions)
        else:
            drawn = next(self._keys), actions, torch.empty_like(logits[0])
            games.device.run(sample_actions, len(rows), logits, masks, *drawn)
        return games.card_actions(rows, actions, COMPACT)

    def _logits(self, games: GameSet, rows: Tensor, seats: Tensor) -> Tensor:
        players = torch.empty_like(rows)
        games.device.run(count_players, len(rows), games.games, rows, players)
        logits = torch.empty(COMPACT.actions.count, len(rows), device=rows.device)
        for network, sizes in self._networks:
            (own,) = ((players >= sizes[0]) & (players <= sizes[-1])).nonzero(as_tuple=True)
            logits[:, own] = network.logits(games, rows[own], seats[own])
        return logits


Opponent: TypeAlias = AskedOpponent | MlpOpponent
