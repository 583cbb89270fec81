"""Magnetic mirror descent (Sokota and others, 2023) by self-play, on the compact view.

Each update moves the policy towards the moves that a critic values most, while two KL terms hold
it near the policy before the update and near a magnet, the uniform policy. They damp the cycles of
plain self-play. A best response leads where self-play seldom goes, so games are played more
loosely than the policy would, and a common position counts for little more than a rare one.
"""

from collections.abc import Mapping
from typing import Annotated

import numpy as np
import torch
from torch import Tensor, nn

from blitz_agents import Policy
from blitz_common import derive_seed
from blitz_common.models import Range, Settings
from blitz_env import Rules
from blitz_env.internal import Cpu
from blitz_env.internal.engine import COMPACT_ACTIONS, COMPACT_WIDTH

from .._kernels.peek import HAND_PEEK_WIDTH, PEEK_WIDTH, peek_at_next_hand
from . import Algorithm
from .run import Run
from .settings import Layers, Share, Threads
from .shared.experience import check_room, load_open, save_open
from .shared.hardware import Precision, working_type
from .shared.inputs import Inputs
from .shared.network import Network, chances, first_weights, masked_log_softmax
from .shared.optimizer import Descent
from .shared.saving import prefixed, unprefixed
from .shared.schedule import Count, Games, affordable_games, rollouts
from .shared.table import Lesson, Table

_PEEKS = PEEK_WIDTH + HAND_PEEK_WIDTH
_OUTCOME_SHARE = 0.5  # how far a move's real outcome corrects the critic's value of it
_LEAST_CHANCE = 0.1  # the correction is divided by the move's chance, but by no less than this


class MmdSettings(Settings):
    games: Games = 1024
    rollout: Count = 16
    minibatches: Count = 8
    learning_rate: Share = 0.006
    temperature_start: Annotated[float, Range(1e-6, 10)] = 0.1
    temperature_end: Annotated[float, Range(1e-6, 10)] = 0.014
    proximity: Annotated[float, Range(0, 100)] = 0.1
    exploration: Share = 0.5
    repeats: Annotated[int, Range(1, 2**30)] = 4
    trace: Share = 0.5
    hidden: Layers = (128, 128)
    critic_hidden: Layers = (128, 64)
    deterministic: bool = False
    precision: Precision = "auto"
    threads: Threads = 1


def check(settings: MmdSettings, rules: Rules) -> None:
    check_room(settings.games, settings.rollout)


def train(run: Run) -> Policy:
    settings = MmdSettings.parse(run.options)
    torch.set_num_threads(settings.threads)
    games = affordable_games(run, settings.games, settings.rollout)
    learner = _Learner(run, settings, games)
    if run.checkpoint:
        learner.load(run.checkpoint)
    for decisions, progress, seed, steps in rollouts(run, games, settings.rollout):
        learner.table.play(learner.loose_logits, decisions, seed)
        metrics = learner.update(progress, np.random.default_rng(seed))
        run.report(steps, learner.policy, learner.save, **metrics)
    return learner.policy()


class _Learner:
    """Tensors by action and decision are (actions, N), as `Network` gives them."""

    def __init__(self, run: Run, settings: MmdSettings, games: int) -> None:
        self.settings, self.inputs = settings, Inputs(run.rules, run.view, run.episode, run.seed)
        task = run.view, run.episode, "round", settings.rollout
        lesson = Lesson(*task, torch.float32, peek_at_next_hand, _PEEKS)
        self.table = Table(games, run.rules, lesson, derive_seed(run.seed, "deals"), Cpu())
        width = len(self.inputs.kept)
        options = run.device, working_type(settings.precision, run.device), Descent()
        sizes = width, *settings.hidden, COMPACT_ACTIONS
        self.actor = Network(first_weights(sizes, 0.01, derive_seed(run.seed, "actor")), *options)
        sizes = width + _PEEKS, *settings.critic_hidden, COMPACT_ACTIONS + 1
        self.critic = Network(first_weights(sizes, 0.1, derive_seed(run.seed, "critic")), *options)
        rng = torch.Generator().manual_seed(derive_seed(run.seed, "fingerprint"))
        self._fingerprint = torch.randn(width, generator=rng)

    def _move_values(self, inputs: Tensor) -> Tensor:
        """The critic has one output more than there are moves: a value that all of them share."""
        own, shared = self.critic(inputs).split([COMPACT_ACTIONS, 1])
        return own + shared

    def loose_logits(self, features: Tensor) -> Tensor:
        return self.actor(self.inputs(features)) * (1 - self.settings.exploration)

    def update(self, progress: float, rng: np.random.Generator) -> dict[str, float]:
        settings, experience = self.settings, self.table.experience
        closed, size = np.flatnonzero(experience.closed()), experience.size
        if not len(closed):
            return {}
        features = self.inputs(experience.inputs[:size])
        inputs = torch.cat([features, experience.inputs[:size, COMPACT_WIDTH:]], 1)
        legal, actions = experience.masks[:size].T.contiguous(), experience.actions[None, :size]
        # One decision for each distinct observation, and each decision's observation by number.
        _, examples, position = np.unique(features @ self._fingerprint, True, True)
        with torch.no_grad():
            before = masked_log_softmax(self.actor(features[examples])[:, position], legal)
            values, returns = self._evaluate(inputs, chances(before), actions)
        # Thinned by position alone, so the hidden cards behind each keep their odds.
        counts = np.bincount(position[closed])[position[closed]]
        chosen = closed[rng.random(len(closed)) * counts < settings.repeats]
        order = torch.from_numpy(rng.permutation(chosen if len(chosen) else closed))

        rate, start = settings.learning_rate * (1 - progress), settings.temperature_start
        temperature = start * (settings.temperature_end / start) ** progress
        for rows in order.tensor_split(min(settings.minibatches, len(order))):
            predicted = self._move_values(inputs.index_select(0, rows)).gather(0, actions[:, rows])
            value_loss = nn.functional.mse_loss(predicted[0], returns[rows])
            self.critic.descend(self.critic.gradient(value_loss), rate)

            logits = self.actor(features.index_select(0, rows))
            log_probs = masked_log_softmax(logits, legal[:, rows])
            policy = chances(log_probs)
            gain = (policy * values[:, rows]).sum(0)
            from_magnet = (policy * log_probs).sum(0)  # its KL divergence, but for a constant
            from_before = (policy * (log_probs - before[:, rows])).sum(0)
            pull = temperature * from_magnet + settings.proximity * from_before
            policy_loss = (pull - gain).mean()
            self.actor.descend(self.actor.gradient(policy_loss), rate)
        experience.forget_closed()
        return {"value_loss": value_loss.item(), "policy_loss": policy_loss.item()}

    def _evaluate(self, inputs: Tensor, policy: Tensor, actions: Tensor) -> tuple[Tensor, Tensor]:
        """Every move's value, and for the critic each decision's return, by expected SARSA(λ)."""
        experience, size = self.table.experience, len(inputs)
        values = self._move_values(inputs)
        played = values.gather(0, actions)[0]
        # The next decision counts at what the policy would make of it, whichever move was tried.
        forgone, successors = (values * policy).sum(0) - played, experience.successors[:size]
        rewards = experience.rewards[:size] + forgone[successors.clamp(0)] * (successors >= 0)
        errors = experience.advantages(played, rewards, self.settings.trace)
        played_chances = experience.log_probs[:size].exp().clamp(_LEAST_CHANCE)
        corrections = _OUTCOME_SHARE * errors / played_chances
        return values.scatter_add(0, actions, corrections[None]), played + errors

    def policy(self) -> Policy:
        return self.inputs.policy(self.actor.layers(), self.settings.deterministic)

    def save(self) -> dict[str, np.ndarray]:
        arrays = prefixed("actor", self.actor.save()) | prefixed("critic", self.critic.save())
        arrays |= prefixed("experience", save_open([self.table.experience]))
        return arrays | prefixed("games", self.table.set.save())

    def load(self, arrays: Mapping[str, np.ndarray]) -> None:
        self.actor.load(unprefixed("actor", arrays))
        self.critic.load(unprefixed("critic", arrays))
        load_open([self.table.experience], unprefixed("experience", arrays))
        self.table.load(unprefixed("games", arrays))


MMD = Algorithm("mmd", train, 6_000_000, MmdSettings, check, critic_peeks=lambda _: True)
