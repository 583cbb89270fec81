"""The actor, the critic, and PPO's update of them (Schulman and others, 2017).

The actor plays loosely, so that odd moves are tried and answered, and the agent is the actor with
its logits sharpened. Entropy alone lets a move that looks bad die out, at an exponential rate. A
log barrier leaves it a chance that is inverse to its cost, and damps the cycles of self-play.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from blitz_agents import Policy
from blitz_common import derive_seed
from blitz_env.internal.engine import COMPACT_ACTIONS, COMPACT_WIDTH

from ..._kernels.luck import LUCK_WIDTH
from ..._kernels.peek import PEEK_WIDTH
from ..shared.experience import Experience
from ..shared.hardware import Hardware
from ..shared.network import (
    Layer,
    Network,
    chances,
    first_weights,
    masked_log_softmax,
    weights_from,
)
from ..shared.optimizer import Descent
from ..shared.saving import prefixed, unprefixed
from .settings import SelfPlaySettings

_DOUBT_THAT_TEACHES = 0.5  # a move that was at most 50% likely is always learnt from
_LEAST_SHARE = 0.05


class Batch(NamedTuple):
    inputs: Tensor
    masks: Tensor
    actions: Tensor
    log_probs: Tensor
    luck: Tensor
    windfalls: Tensor  # what the luck was worth, which the advantages leave out
    advantages: Tensor
    returns: Tensor
    closed: Tensor  # the others have no outcome yet, and teach nothing

    @classmethod
    def empty(cls, size: int, dtype: torch.dtype, device: str) -> "Batch":
        column = partial(torch.empty, size, device=device)
        return cls(
            inputs=column(COMPACT_WIDTH + PEEK_WIDTH, dtype=dtype),
            masks=column(COMPACT_ACTIONS, dtype=torch.bool),
            actions=column(dtype=torch.int64),
            log_probs=column(),
            luck=column(LUCK_WIDTH),
            windfalls=column(),
            advantages=column(),
            returns=column(),
            closed=column(dtype=torch.bool),
        )


class Loss(NamedTuple):
    total: Tensor  # over some decisions
    metrics: dict[str, Tensor]


class Course(NamedTuple):
    """What one network learns in an epoch. Neither network's course depends on the other's."""

    network: Network
    loss: Callable[[Tensor], Loss]  # of some of the rows
    rows: Tensor


def _worth_learning_from(log_probs: Tensor, rng: torch.Generator) -> tuple[Tensor, Tensor]:
    """Whether each decision is in a sample, and a weight that makes up for those left out.

    Most moves were all but certain. Their gradients are tiny, so a few can stand in for the rest.
    """
    shares = (-log_probs.expm1() / _DOUBT_THAT_TEACHES).clamp(_LEAST_SHARE, 1)
    return torch.rand(len(shares), generator=rng, device=shares.device) < shares, 1 / shares


class Bonuses(NamedTuple):
    """The weights of the regularisers, relative to normalised advantages."""

    entropy: float
    barrier: float

    @classmethod
    def at(cls, settings: SelfPlaySettings, progress: float, spread: float) -> "Bonuses":
        """The barrier is set in rewards, so it counts for more in a game with little noise."""
        entropy = np.interp(progress, (0, 1), (settings.entropy_start, settings.entropy_end))
        barrier = np.interp(progress, (0, 1), (settings.barrier_start, settings.barrier_end))
        return cls(float(entropy), float(barrier) / spread)


def _sharpened(layers: Sequence[Layer], factor: float) -> list[Layer]:
    *hidden, (weight, bias) = layers
    return [*hidden, (factor * weight, factor * bias)]


class Learner:
    def __init__(
        self, settings: SelfPlaySettings, hardware: Hardware, seed: int, start: Policy | None
    ) -> None:
        self.settings, self._hardware = settings, hardware
        options = hardware.networks, hardware.dtype, Descent(muon=settings.optimizer == "muon")
        if start:
            weights = weights_from(_sharpened(start.layers, 1 / settings.sharpness))
        else:
            sizes = COMPACT_WIDTH, *settings.hidden, COMPACT_ACTIONS
            weights = first_weights(sizes, 0.01, derive_seed(seed, "actor"))
        self.actor = Network(weights, *options)
        sizes = COMPACT_WIDTH + PEEK_WIDTH, *settings.critic_hidden, 1 + LUCK_WIDTH
        self.critic = Network(first_weights(sizes, 0.1, derive_seed(seed, "critic")), *options)

    def sharpened_layers(self) -> list[Layer]:
        return _sharpened(self.actor.layers(), self.settings.sharpness)

    def _appraise(self, inputs: Tensor, luck: Tensor) -> tuple[Tensor, Tensor]:
        """Each decision's value, and its windfall: the critic prices each measure of its luck."""
        value, prices = self.critic(inputs).split([1, LUCK_WIDTH])
        return value[0], (prices * luck.T).sum(0)

    @torch.no_grad()
    def judge(self, experience: Experience) -> Batch:
        """A table's decisions with their advantages. It shares memory with `experience`."""
        rows, shards = slice(experience.size), self._hardware.shards
        inputs, luck = experience.inputs[rows], experience.luck[rows]
        appraised = map(self._appraise, shards(inputs), shards(luck))
        values, windfalls = map(torch.cat, zip(*appraised, strict=True))
        earned = experience.rewards[rows] - windfalls
        advantages = experience.advantages(values, earned, self.settings.gae_lambda)
        returns = advantages + values + windfalls
        moves = experience.masks[rows], experience.actions[rows], experience.log_probs[rows]
        return Batch(inputs, *moves, luck, windfalls, advantages, returns, experience.closed())

    def critic_loss(self, batch: Batch, rows: Tensor) -> Loss:
        inputs, luck = batch.inputs.index_select(0, rows), batch.luck.index_select(0, rows)
        values, windfalls = self._appraise(inputs, luck)
        squared_errors = (values + windfalls - batch.returns[rows]).square().sum()
        return Loss(squared_errors, {"value_loss": squared_errors.detach() / len(rows)})

    def actor_loss(self, batch: Batch, weights: Tensor, bonuses: Bonuses, rows: Tensor) -> Loss:
        """PPO's clipped objective, entropy and a log barrier, with each decision weighted."""
        advantages, weights, clip = batch.advantages[rows], weights[rows], self.settings.clip
        logits = self.actor(batch.inputs[:, :COMPACT_WIDTH].index_select(0, rows))
        legal = batch.masks.index_select(0, rows).T.contiguous()
        log_probs = masked_log_softmax(logits, legal)
        ratios = (log_probs.gather(0, batch.actions[None, rows])[0] - batch.log_probs[rows]).exp()
        gains = torch.minimum(ratios * advantages, ratios.clamp(1 - clip, 1 + clip) * advantages)
        entropies = -(chances(log_probs) * log_probs).sum(0)
        barriers = (legal * log_probs).sum(0)
        gain, entropy, count = weights @ gains, weights @ entropies, weights.sum()
        bonus = bonuses.entropy * entropy + bonuses.barrier * (weights @ barriers)
        metrics = {"policy_loss": -gain.detach() / count, "entropy": entropy.detach() / count}
        return Loss(-gain - bonus, metrics)

    def update(self, batch: Batch, progress: float, seed: int) -> dict[str, float]:
        """Learn from the closed decisions. `progress` runs from 0 to 1 over the run."""
        settings, closed = self.settings, batch.closed.nonzero()[:, 0]
        if not len(closed):
            return {}
        # With each decision's luck put back, or the entropy bonus would weigh far less.
        spread = float((batch.advantages + batch.windfalls)[closed].std(correction=0)) + 1e-8
        batch.advantages.sub_(batch.advantages[closed].mean()).div_(spread)
        rate = settings.learning_rate * (1 - progress)
        bonuses = Bonuses.at(settings, progress, spread)
        rng = torch.Generator(closed.device).manual_seed(seed)
        for _ in range(settings.epochs):
            order = closed[torch.randperm(len(closed), generator=rng, device=closed.device)]
            studied = order[: max(round(settings.critic_share * len(order)), settings.minibatches)]
            courses = [Course(self.critic, partial(self.critic_loss, batch), studied)]
            sampled, weights = _worth_learning_from(batch.log_probs, rng)
            if progress >= settings.critic_warmup and len(chosen := order[sampled[order]]):
                loss = partial(self.actor_loss, batch, weights, bonuses)
                courses.insert(0, Course(self.actor, loss, chosen))  # the longer starts first
            parts = min(settings.minibatches, *(len(course.rows) for course in courses))
            follow = partial(self._follow, parts=parts, size=len(closed) / parts, rate=rate)
            latest = self._hardware.side_by_side(follow, courses)
        return {name: float(value) for metrics in latest for name, value in metrics.items()}

    def _follow(self, course: Course, parts: int, size: float, rate: float) -> dict[str, Tensor]:
        """One step on each part of the rows, which stands for `size` decisions. Returns metrics."""

        def study(shard: Tensor) -> tuple[Tensor, dict[str, Tensor]]:
            loss = course.loss(shard)
            return course.network.gradient(loss.total / size), loss.metrics

        for part in course.rows.tensor_split(parts):
            studied = self._hardware.map(study, self._hardware.shards(part))
            gradients, metrics = zip(*studied, strict=True)
            course.network.descend(sum(gradients[1:], gradients[0]), rate)
        return metrics[0]

    def save(self) -> dict[str, np.ndarray]:
        return prefixed("actor", self.actor.save()) | prefixed("critic", self.critic.save())

    def load(self, arrays: Mapping[str, np.ndarray]) -> None:
        self.actor.load(unprefixed("actor", arrays))
        self.critic.load(unprefixed("critic", arrays))
