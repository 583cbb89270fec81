"""Train sb3-contrib's MaskablePPO on Blitz: python examples/maskable_ppo.py [STEPS]"""

import sys

import torch
from sb3_contrib import MaskablePPO

import blitz_agents
import blitz_train

steps = int(sys.argv[1]) if len(sys.argv) > 1 else 600_000
torch.set_num_threads(1)  # more only slow a network this small

env = blitz_train.make_vec_env(256, opponents="threshold", view="compact", reward="round")
model = MaskablePPO(
    "MlpPolicy",
    env,
    n_steps=16,
    batch_size=512,
    n_epochs=1,
    learning_rate=lambda remaining: 0.002 * max(remaining, 0),
    gamma=0.95,
    gae_lambda=0.6,
    ent_coef=0.03,
    policy_kwargs={"activation_fn": torch.nn.ReLU},
    seed=0,
)
model.learn(steps)

agent = blitz_agents.from_sb3(model)  # give it a path as well, to save a policy file
result = blitz_agents.evaluate(agent, "greedy", matches=4000, seed=0)
print(f"Won {result.win_rate:.1%} of {result.matches:,} matches against greedy")
