"""Three-player matches through Tianshou's wrapper: python examples/tianshou_match.py [MATCHES]"""

import sys

from seats_stay import SeatsStay
from tianshou.algorithm.multiagent.marl import MultiAgentOffPolicyAlgorithm
from tianshou.algorithm.random import MARLRandomDiscreteMaskedOffPolicyAlgorithm
from tianshou.data import Collector, CollectStats, VectorReplayBuffer
from tianshou.env import DummyVectorEnv, PettingZooEnv

import blitz_env

BUFFER_SIZE = 100_000

matches = int(sys.argv[1]) if len(sys.argv) > 1 else 5
env = PettingZooEnv(SeatsStay(blitz_env.env(players=3)))
# Random legal moves; seat your own algorithms here.
players = [MARLRandomDiscreteMaskedOffPolicyAlgorithm(env.action_space) for _ in env.agents]
table = MultiAgentOffPolicyAlgorithm(algorithms=players, env=env)
buffer = VectorReplayBuffer(BUFFER_SIZE, 1)
collector = Collector[CollectStats](table, DummyVectorEnv([lambda: env]), buffer)
collector.reset(gym_reset_kwargs={"seed": 0})

for _ in range(matches):
    returns = collector.collect(n_episode=1).returns[0]
    print(f"returns {returns.round(2).tolist()}")
