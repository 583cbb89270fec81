"""The actor, the critic, and PPO's update of them."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from blitz_agents import Policy
from blitz_env.internal.engine import COMPACT_ACTIONS, COMPACT_WIDTH

from ..._kernels.learning import ppo_slopes
from ..._kernels.luck import LUCK_WIDTH
from ..._kernels.peek import PEEK_WIDTH
from ..networks import prefixed, unprefixed
from .experience import Experience
from .hardware import Hardware
from .network import Network
from .settings import Settings

_DOUBT_THAT_TEACHES = 0.2  # a move that was at most 80% likely is always learnt from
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
    def empty(cls, inputs: torch.dtype, device: str) -> "Batch":
        kinds = inputs, torch.bool, torch.int64, *[torch.float32] * 5, torch.bool
        return cls(*(torch.empty(0, dtype=kind, device=device) for kind in kinds))


class Shard(NamedTuple):
    """What some decisions teach one network."""

    gradients: list[Tensor]
    measures: Tensor  # (measures, decisions)


class Course(NamedTuple):
    """What one network learns in an epoch. Neither network's course depends on the other's."""

    network: Network
    teach: Callable[[Tensor], Shard]
    rows: Tensor


def _worth_learning_from(batch: Batch, rows: Tensor, rng: torch.Generator) -> tuple[Tensor, Tensor]:
    """A sample of the rows, and by decision a weight that makes up for those left out.

    Most moves were all but certain. Their gradients are tiny, so a few can stand in for the rest.
    """
    shares = (-batch.log_probs.expm1() / _DOUBT_THAT_TEACHES).clamp(_LEAST_SHARE, 1)
    drawn = torch.rand(len(rows), generator=rng, device=rows.device)
    return rows[drawn < shares[rows]], 1 / shares


def _value_and_windfall(outputs: Tensor, luck: Tensor) -> Tensor:
    """The critic gives a value, and then what each measure of luck is worth in this position."""
    return torch.stack([outputs[0], (outputs[1:] * luck.T).sum(0)])


class Learner:
    def __init__(self, settings: Settings, hardware: Hardware, start: Policy | None) -> None:
        self.settings, self._hardware = settings, hardware
        hidden = [len(bias) for _, bias in start.layers[:-1]] if start else settings.hidden
        options = hardware.networks, hardware.dtype, settings.optimizer == "muon"
        self.actor = Network([COMPACT_WIDTH, *hidden, COMPACT_ACTIONS], 0.01, *options)
        self.critic = Network(
            [COMPACT_WIDTH + PEEK_WIDTH, *settings.critic_hidden, 1 + LUCK_WIDTH], 0.1, *options
        )
        if start:
            self.actor.set_weights(start.layers)

    def judge(self, experience: Experience) -> Batch:
        """A table's decisions with their advantages. It shares memory with `experience`."""
        rows, shards = slice(experience.size), self._hardware.shards
        inputs, luck = experience.inputs[rows], experience.luck[rows]
        outputs = torch.cat([self.critic(shard) for shard in shards(inputs)], 1)
        values, windfalls = _value_and_windfall(outputs, luck)
        earned = experience.rewards[rows] - windfalls
        advantages = experience.advantages(values, earned, self.settings.gae_lambda)
        returns = advantages + values + windfalls
        moves = experience.masks[rows], experience.actions[rows], experience.log_probs[rows]
        return Batch(inputs, *moves, luck, windfalls, advantages, returns, experience.closed())

    def update(self, batch: Batch, progress: float, seed: int) -> dict[str, float]:
        """Learn from the closed decisions. `progress` runs from 0 to 1 over the run."""
        settings, closed = self.settings, batch.closed.nonzero()[:, 0]
        if not len(closed):
            return {}
        # With each decision's luck put back, or the entropy bonus would weigh far less.
        spread = (batch.advantages + batch.windfalls)[closed].std(correction=0)
        batch.advantages.sub_(batch.advantages[closed].mean()).div_(spread + 1e-8)
        rate = settings.learning_rate * (1 - progress)
        bonus = settings.entropy_start + progress * (settings.entropy_end - settings.entropy_start)
        rng = torch.Generator(closed.device).manual_seed(seed)
        for _ in range(settings.epochs):
            order = closed[torch.randperm(len(closed), generator=rng, device=closed.device)]
            studied = order[: max(round(settings.critic_share * len(order)), settings.minibatches)]
            courses = [Course(self.critic, partial(self._teach_critic, batch), studied)]
            if progress >= settings.critic_warmup:
                chosen, weights = _worth_learning_from(batch, order, rng)
                if len(chosen):
                    teach = partial(self._teach_actor, batch, weights, bonus)
                    courses.append(Course(self.actor, teach, chosen))
            parts = min(settings.minibatches, *(len(course.rows) for course in courses))
            follow = partial(self._follow, parts=parts, size=len(closed) / parts, rate=rate)
            latest = self._hardware.side_by_side(follow, courses)
        means = torch.cat([shard.measures.mean(1) for shard in latest]).tolist()
        return dict(zip(("value_loss", "policy_loss", "entropy"), means, strict=False))

    def _follow(self, course: Course, parts: int, size: float, rate: float) -> Shard:
        """One step of the network on each part of its rows. Returns a shard of the last."""
        for part in course.rows.tensor_split(parts):
            shards = self._hardware.map(course.teach, self._hardware.shards(part))
            course.network.descend([shard.gradients for shard in shards], size, rate)
        return shards[0]

    def _teach_critic(self, batch: Batch, rows: Tensor) -> Shard:
        outputs, seen = self.critic.trace(batch.inputs.index_select(0, rows))
        luck = batch.luck.index_select(0, rows)
        errors = _value_and_windfall(outputs, luck).sum(0, keepdim=True) - batch.returns[rows]
        slopes = 2 * torch.cat([errors, errors * luck.T])
        return Shard(self.critic.gradients(seen, slopes), errors.square())

    def _teach_actor(self, batch: Batch, weights: Tensor, bonus: float, rows: Tensor) -> Shard:
        logits, seen = self.actor.trace(batch.inputs[:, :COMPACT_WIDTH].index_select(0, rows))
        slopes, measures = torch.empty_like(logits), torch.empty_like(logits[:2])
        played = rows, batch.masks, batch.actions, batch.log_probs, batch.advantages
        loss = self.settings.clip, bonus, slopes, measures
        self._hardware.games.run(ppo_slopes, len(rows), logits, *played, *loss)
        weight = weights[rows]
        return Shard(self.actor.gradients(seen, slopes * weight), measures * weight / weight.mean())

    def save(self) -> dict[str, np.ndarray]:
        return prefixed("actor", self.actor.save()) | prefixed("critic", self.critic.save())

    def load(self, arrays: Mapping[str, np.ndarray]) -> None:
        self.actor.load(unprefixed("actor", arrays))
        # Older checkpoints have a critic that gives a value alone.
        self.critic.load(self.critic.widened(unprefixed("critic", arrays)))
