"""Any Stable-Baselines3 network as a module that scores actions. Importing this needs PyTorch."""

from typing import Any

import torch

from .inputs import Normalize


class Scores(torch.nn.Module):
    def __init__(self, network: Any, normalize: Normalize | None) -> None:
        super().__init__()
        self.network = network
        self._normalize = normalize and [torch.tensor(part).float() for part in normalize]

    def forward(self, observations: torch.Tensor, state: Any = None) -> Any:
        network = self.network
        if self._normalize:
            mean, scale, clip = self._normalize
            observations = ((observations - mean) * scale).clamp(-clip, clip)
        if hasattr(network, "lstm_actor"):
            features = network.pi_features_extractor(observations)
            hidden, cell = state.permute(1, 2, 0, 3)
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
