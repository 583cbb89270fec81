"""The actor, the critic, and PPO's update of them."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor

import llvmlite.binding
import numpy as np
import torch
from torch import nn

from blitz_agents import Policy
from blitz_env.internal.engine import COMPACT_ACTIONS, COMPACT_WIDTH

from ..._kernels.peek import PEEK_WIDTH
from ..networks import linear_layers, prefixed, unprefixed
from .experience import Experience
from .network import Network
from .settings import Settings

MASKED_LOGIT = -1e4  # a probability of exactly 0, without the NaNs that infinity brings
_ROWS_AT_ONCE = 4096


def working_type(precision: str, device: str) -> torch.dtype:
    """bfloat16 is several times faster where the processor has it, and far slower elsewhere."""
    if precision == "auto":
        native = llvmlite.binding.get_host_cpu_features().get("avx512bf16")
        precision = "bfloat16" if device == "cpu" and native else "float32"
    return torch.bfloat16 if precision == "bfloat16" else torch.float32


class Learner:
    """`pool` runs the critic's share of the work. The results do not depend on its size."""

    def __init__(
        self, settings: Settings, device: str, start: Policy | None, pool: ThreadPoolExecutor
    ) -> None:
        self.settings, self.device, self._pool = settings, device, pool
        self.dtype = working_type(settings.precision, device)
        hidden = [len(bias) for _, bias in start.layers[:-1]] if start else settings.hidden
        options = device, self.dtype, settings.optimizer == "muon"
        self.actor = Network([COMPACT_WIDTH, *hidden, COMPACT_ACTIONS], 0.01, *options)
        self.critic = Network(
            [COMPACT_WIDTH + PEEK_WIDTH, *settings.critic_hidden, 1], 0.1, *options
        )
        if start:
            layers = linear_layers(self.actor.layers)
            for layer, (weight, bias) in zip(layers, start.layers, strict=True):
                layer.load_state_dict({"weight": torch.tensor(weight), "bias": torch.tensor(bias)})

    def update(
        self, experience: Experience, progress: float, rng: np.random.Generator
    ) -> dict[str, float]:
        """Learn from the closed decisions. `progress` runs from 0 to 1 over the run."""
        settings, closed = self.settings, experience.closed()
        if not len(closed):
            return {}
        values = self._all_values(experience)
        advantages = experience.advantages(values, settings.gae_lambda)
        returns = advantages + values
        advantages = (advantages - advantages[closed].mean()) / (advantages[closed].std() + 1e-8)
        parts = min(settings.minibatches, len(closed))
        batches = [
            rows
            for _ in range(settings.epochs)
            for rows in np.array_split(rng.permutation(closed), parts)
        ]
        rate = settings.learning_rate * (1 - progress)
        bonus = settings.entropy_start + progress * (settings.entropy_end - settings.entropy_start)
        fits = [self._pool.submit(self._fit_critic, experience, batches, returns, rate)]
        if progress >= settings.critic_warmup:
            fits += [
                self._pool.submit(self._fit_actor, experience, batches, advantages, rate, bonus)
            ]
        return {name: value for fit in fits for name, value in fit.result().items()}

    def _all_values(self, experience: Experience) -> np.ndarray:
        @torch.no_grad()
        def values(inputs: torch.Tensor) -> torch.Tensor:
            return self.critic(inputs)[0]

        chunks = experience.inputs[: experience.size].split(_ROWS_AT_ONCE)
        return torch.cat(list(self._pool.map(values, chunks))).cpu().numpy()

    def _fit_critic(
        self, experience: Experience, batches: list[np.ndarray], returns: np.ndarray, rate: float
    ) -> dict[str, float]:
        for rows in batches:
            values = self.critic(experience.inputs.index_select(0, torch.from_numpy(rows)))[0]
            loss = nn.functional.mse_loss(values, self._tensor(returns[rows]))
            self.critic.descend(loss, rate)
        return {"value_loss": loss.item()}

    def _fit_actor(
        self,
        experience: Experience,
        batches: list[np.ndarray],
        advantages: np.ndarray,
        rate: float,
        entropy_bonus: float,
    ) -> dict[str, float]:
        clip = self.settings.clip
        for rows in batches:
            logits = self.actor(experience.features.index_select(0, torch.from_numpy(rows)))
            illegal = self._tensor(~experience.masks[rows].T)
            log_probs = logits.masked_fill(illegal, MASKED_LOGIT).log_softmax(0)
            chosen = log_probs.gather(0, self._tensor(experience.actions[rows])[None])[0]
            ratio = (chosen - self._tensor(experience.log_probs[rows])).exp()
            gain = self._tensor(advantages[rows])
            loss = -torch.minimum(ratio * gain, ratio.clamp(1 - clip, 1 + clip) * gain).mean()
            entropy = -(log_probs.softmax(0) * log_probs).sum(0).mean()
            self.actor.descend(loss - entropy_bonus * entropy, rate)
        return {"policy_loss": loss.item(), "entropy": entropy.item()}

    def _tensor(self, array: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(array).to(self.device)

    def save(self) -> dict[str, np.ndarray]:
        return prefixed("actor", self.actor.save()) | prefixed("critic", self.critic.save())

    def load(self, arrays: Mapping[str, np.ndarray]) -> None:
        self.actor.load(unprefixed("actor", arrays))
        self.critic.load(unprefixed("critic", arrays))
