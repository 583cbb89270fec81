"""Collect a Minari dataset of threshold's play: python examples/minari_dataset.py [EPISODES]"""

import os
import sys
import tempfile

import gymnasium
import minari

import blitz_agents
import blitz_env

episodes = int(sys.argv[1]) if len(sys.argv) > 1 else 20
scratch = tempfile.TemporaryDirectory()
os.environ["MINARI_DATASETS_PATH"] = scratch.name  # leave this out to keep the dataset

rules = blitz_env.Rules(players=3)
agent = blitz_agents.load("threshold", rules)
env = minari.DataCollector(
    gymnasium.make("blitz_env:Blitz-v1", rules=rules, view="cards"), record_infos=True
)
for seed in range(episodes):
    observation, info = env.reset(seed=seed)
    terminated = False
    while not terminated:
        action = agent({"observation": observation, "action_mask": info["action_mask"]})
        observation, _, terminated, _, info = env.step(action)

dataset = env.create_dataset("blitz/threshold-v0", algorithm_name=agent.name)
again = dataset.recover_environment()
assert (again.reset(seed=0)[0] == dataset[0].observations[0]).all()
print(f"Collected {dataset.total_steps:,} steps, and recovered their environment")
