"""Train Tianshou's DQN with masks: python examples/tianshou_dqn.py [STEPS]"""

import logging
import sys

import numpy as np
import torch
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.multiagent.marl import MultiAgentOffPolicyAlgorithm
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, CollectStats, VectorReplayBuffer
from tianshou.env import DummyVectorEnv, PettingZooEnv
from tianshou.trainer import OffPolicyTrainerParams
from tianshou.utils.net.common import Net

import blitz_agents
import blitz_env

GAMES, FEATURES, ACTIONS = 16, 192, 7

steps = int(sys.argv[1]) if len(sys.argv) > 1 else 80_000
torch.set_num_threads(1)
torch.manual_seed(0)
np.random.seed(0)
logging.getLogger("tianshou").setLevel(logging.ERROR)  # it remarks on every multi-agent return


def make_env() -> PettingZooEnv:
    """Tianshou passes a PettingZoo environment's masks on to its policies."""
    return PettingZooEnv(blitz_env.env(view="compact", episode="round", opponents={1: "threshold"}))


env, games = make_env(), DummyVectorEnv([make_env] * GAMES)
games.seed(0)
network = Net(state_shape=FEATURES, action_shape=ACTIONS, hidden_sizes=[128])
policy = DiscreteQLearningPolicy(model=network, action_space=env.action_space, eps_training=0.1)
learner = DQN(policy=policy, optim=AdamOptimizerFactory(lr=0.001), gamma=1.0, target_update_freq=40)
table = MultiAgentOffPolicyAlgorithm(algorithms=[learner], env=env)
buffer = VectorReplayBuffer(40_000, GAMES)
table.run_training(
    OffPolicyTrainerParams(
        training_collector=Collector[CollectStats](table, games, buffer, exploration_noise=True),
        max_epochs=1,
        epoch_num_steps=steps,
        collection_step_num_env_steps=2048,  # large, since Tianshou scans its buffer after each
        update_step_num_gradient_steps_per_sample=1 / 48,
        batch_size=256,
        multi_agent_return_reduction=lambda returns: returns[:, 0],
        show_progress=False,
        verbose=False,
    )
)

agent = blitz_agents.from_torch(network.model.model)  # the layers inside Tianshou's `Net`
result = blitz_agents.evaluate(agent, "greedy", matches=4000, seed=0)
print(f"Won {result.win_rate:.1%} of {result.matches:,} matches against greedy")
