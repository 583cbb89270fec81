"""Self-play with MaskablePPO: python examples/sb3_selfplay.py [STEPS]

The model plays one seat, against frozen copies of itself. Do not run every seat of a PettingZoo
environment through one Stable-Baselines3 trajectory: a move would be credited with the values and
rewards of the next seat, an opponent.
"""

import sys

import torch
from sb3_contrib import MaskablePPO

import blitz_agents
import blitz_train

GENERATIONS = 20

steps = int(sys.argv[1]) if len(sys.argv) > 1 else 800_000
torch.set_num_threads(1)  # more only slow a network this small

env = blitz_train.make_vec_env(256, opponents="random")
model = MaskablePPO(
    "MlpPolicy",
    env,
    n_steps=16,
    batch_size=512,
    n_epochs=2,
    learning_rate=0.001,
    gamma=1.0,
    gae_lambda=0.6,
    ent_coef=0.02,
    policy_kwargs={"activation_fn": torch.nn.ReLU},
    seed=0,
)
while model.num_timesteps < steps:
    env.set_opponents(blitz_agents.from_sb3(model, deterministic=False))
    model.learn(steps // GENERATIONS, reset_num_timesteps=False)

result = blitz_agents.evaluate(blitz_agents.from_sb3(model), "greedy", matches=4000, seed=0)
print(f"Won {result.win_rate:.1%} of {result.matches:,} matches against greedy")
