"""RLlib's masked PPO, by self-play at three players: python examples/rllib_selfplay.py [STEPS]"""

import sys
from typing import Any

import torch
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core import Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.env import PettingZooEnv
from ray.tune import register_env
from torch import nn

import blitz_agents
import blitz_env

PLAYERS, FEATURES, ACTIONS, BATCH = 3, 192, 7, 2048


class Masked(TorchRLModule, ValueFunctionAPI):
    def setup(self) -> None:
        self.actor = nn.Sequential(nn.Linear(FEATURES, 128), nn.ReLU(), nn.Linear(128, ACTIONS))
        self.critic = nn.Sequential(nn.Linear(FEATURES, 128), nn.ReLU(), nn.Linear(128, 1))

    def _forward(self, batch: dict[str, Any], **options: Any) -> dict[str, Any]:
        seen = batch[Columns.OBS]
        logits = self.actor(seen["observation"]).masked_fill(seen["action_mask"] == 0, -1e9)
        return {Columns.ACTION_DIST_INPUTS: logits}

    def compute_values(self, batch: dict[str, Any], embeddings: Any = None) -> torch.Tensor:
        return self.critic(batch[Columns.OBS]["observation"])[:, 0]


steps = int(sys.argv[1]) if len(sys.argv) > 1 else 150_000
torch.set_num_threads(1)
options = {"players": PLAYERS, "view": "compact", "episode": "round"}
register_env("blitz", lambda config: PettingZooEnv(blitz_env.env(**options)))
algorithm = (
    PPOConfig()
    .environment("blitz", disable_env_checking=True)  # its check ignores the masks
    .multi_agent(policies={"shared"}, policy_mapping_fn=lambda *seat, **more: "shared")
    .rl_module(rl_module_spec=RLModuleSpec(module_class=Masked))
    .env_runners(num_env_runners=0, num_envs_per_env_runner=32)
    .training(
        train_batch_size_per_learner=BATCH,
        minibatch_size=256,
        num_epochs=4,
        lr=0.001,
        gamma=1.0,
        lambda_=0.6,
        entropy_coeff=0.01,
        use_kl_loss=False,
    )
    .debugging(seed=0, log_level="ERROR")
    .build_algo()
)
for _ in range(0, steps, BATCH):
    algorithm.train()

module: Any = algorithm.get_module("shared")
agent = blitz_agents.from_torch(module.actor)
result = blitz_agents.evaluate(agent, "greedy", players=PLAYERS, matches=4200, seed=0)
print(f"Won {result.win_rate:.1%} of {result.matches:,} matches against greedy")
