"""The actor, the critic, and PPO's update of them."""

import numpy as np
import torch
from torch import nn

from blitz_agents import Policy
from blitz_env._engine.compact_view import COMPACT_WIDTH
from blitz_env._engine.suit_order import COMPACT_ACTIONS

from .._kernels.peek import PEEK_WIDTH
from .._torch import linear_layers, mlp
from .experience import Experience
from .settings import Settings

_MASKED_LOGIT = -1e4  # a probability of exactly 0, without the NaNs that infinity brings
_MAX_GRADIENT_NORM = 1.0
_ROWS_AT_ONCE = 4096


def _working_type(precision: str, device: str) -> torch.dtype:
    """bfloat16 is several times faster where the processor has it, and far slower elsewhere."""
    if precision == "auto":
        native = getattr(torch.cpu, "_is_avx512_bf16_supported", bool)
        precision = "bfloat16" if device == "cpu" and native() else "float32"
    return torch.bfloat16 if precision == "bfloat16" else torch.float32


class Learner(nn.Module):
    def __init__(self, settings: Settings, device: str, start: Policy | None) -> None:
        super().__init__()
        self.settings, self.device = settings, device
        self.dtype = _working_type(settings.precision, device)
        hidden = [len(bias) for _, bias in start.layers[:-1]] if start else settings.hidden
        self.actor = mlp([COMPACT_WIDTH, *hidden, COMPACT_ACTIONS], last_gain=0.01)
        self.critic = mlp([COMPACT_WIDTH + PEEK_WIDTH, *settings.critic_hidden, 1], last_gain=0.1)
        if start:
            for layer, (weight, bias) in zip(linear_layers(self.actor), start.layers, strict=True):
                layer.load_state_dict({"weight": torch.tensor(weight), "bias": torch.tensor(bias)})
        self.to(device)
        self.optimizer = torch.optim.Adam(self.parameters(), betas=(0.9, 0.99), fused=True)

    def _run(self, network: nn.Sequential, values: torch.Tensor) -> torch.Tensor:
        """Hidden layers in the working precision, and the last in full.

        The result is (outputs, N): products and softmaxes are slow along a short last axis.
        """
        values = values.to(self.device)
        *hidden, last = linear_layers(network)
        for layer in hidden:
            weight, bias = layer.weight.to(self.dtype), layer.bias.to(self.dtype)
            values = nn.functional.linear(values, weight, bias).relu_()
        return torch.addmm(last.bias[:, None], last.weight, values.float().T)

    def logits(self, features: torch.Tensor) -> torch.Tensor:
        """Shaped (actions, N)."""
        return self._run(self.actor, features)

    def values(self, features: torch.Tensor, peeks: torch.Tensor) -> torch.Tensor:
        return self._run(self.critic, torch.cat([features, peeks], 1))[0]

    def update(
        self, experience: Experience, progress: float, dice: np.random.Generator
    ) -> dict[str, float]:
        """Learn from the closed decisions. `progress` runs from 0 to 1 over the run."""
        settings = self.settings
        self.optimizer.param_groups[0]["lr"] = settings.learning_rate * (1 - progress)
        bonus = settings.entropy_start + progress * (settings.entropy_end - settings.entropy_start)
        values = self._all_values(experience)
        advantages, closed = experience.advantages(values, settings.gae_lambda), experience.closed()
        if not len(closed):
            return {}
        returns = advantages + values
        advantages = (advantages - advantages[closed].mean()) / (advantages[closed].std() + 1e-8)
        for _ in range(settings.epochs):
            parts = min(settings.minibatches, len(closed))
            for rows in np.array_split(dice.permutation(closed), parts):
                policy_loss, entropy, value_loss = self._losses(
                    experience, rows, advantages[rows], returns[rows]
                )
                warming_up = progress < settings.critic_warmup
                loss = value_loss if warming_up else value_loss + policy_loss - bonus * entropy
                self.optimizer.zero_grad()
                loss.backward()
                nn.utils.clip_grad_norm_(self.parameters(), _MAX_GRADIENT_NORM, foreach=True)
                self.optimizer.step()
        losses = {"policy_loss": policy_loss, "entropy": entropy, "value_loss": value_loss}
        return {name: loss.item() for name, loss in losses.items()}

    @torch.no_grad()
    def _all_values(self, experience: Experience) -> np.ndarray:
        features = experience.features[: experience.size].split(_ROWS_AT_ONCE)
        peeks = experience.peeks[: experience.size].split(_ROWS_AT_ONCE)
        return torch.cat(list(map(self.values, features, peeks))).cpu().numpy()

    def _losses(
        self, experience: Experience, rows: np.ndarray, advantages: np.ndarray, returns: np.ndarray
    ) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        def tensor(array: np.ndarray) -> torch.Tensor:
            return torch.from_numpy(array).to(self.device)

        index = torch.from_numpy(rows)
        features = experience.features.index_select(0, index)
        logits = self.logits(features)
        illegal = tensor(~experience.masks[rows].T)
        log_probs = logits.masked_fill(illegal, _MASKED_LOGIT).log_softmax(0)
        chosen = log_probs.gather(0, tensor(experience.actions[rows])[None])[0]
        ratio, gain = (chosen - tensor(experience.log_probs[rows])).exp(), tensor(advantages)
        clipped = ratio.clamp(1 - self.settings.clip, 1 + self.settings.clip)
        policy_loss = -torch.minimum(ratio * gain, clipped * gain).mean()
        entropy = -(log_probs.exp() * log_probs).sum(0).mean()
        values = self.values(features, experience.peeks.index_select(0, index))
        return policy_loss, entropy, nn.functional.mse_loss(values, tensor(returns))
