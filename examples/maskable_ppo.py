"""MaskablePPO with all its defaults: python examples/maskable_ppo.py [STEPS]"""

import sys

import gymnasium
import torch
from sb3_contrib import MaskablePPO

import blitz_agents

steps = int(sys.argv[1]) if len(sys.argv) > 1 else 100_000
torch.set_num_threads(1)  # more only slow a network this small

model = MaskablePPO("MlpPolicy", gymnasium.make("blitz_env:Blitz-v1"), seed=0).learn(steps)

agent = blitz_agents.from_sb3(model)  # give it a path as well, to save a policy file
result = blitz_agents.evaluate(agent, "threshold", matches=10_000, seed=0)
print(f"Won {result.win_rate:.1%} of {result.matches:,} matches against threshold")
