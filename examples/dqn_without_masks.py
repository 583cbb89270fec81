"""Train Stable-Baselines3's DQN on Blitz: python examples/dqn_without_masks.py [STEPS]

DQN knows no masks. The environment replaces its illegal moves, and warns of that once.
"""

import sys

import torch
from stable_baselines3 import DQN

import blitz_agents
import blitz_train

steps = int(sys.argv[1]) if len(sys.argv) > 1 else 600_000
torch.set_num_threads(1)  # more only slow a network this small

env = blitz_train.make_vec_env(256, opponents="threshold")
model = DQN(
    "MlpPolicy",
    env,
    train_freq=1,
    batch_size=512,
    buffer_size=100_000,
    target_update_interval=8192,
    learning_rate=lambda remaining: 0.001 * max(remaining, 0),
    seed=0,
)
model.learn(steps)

result = blitz_agents.evaluate(blitz_agents.from_sb3(model), "greedy", matches=4000, seed=0)
print(f"Won {result.win_rate:.1%} of {result.matches:,} matches against greedy")
