"""Q-learning by self-play, in a loop of its own: python examples/own_loop.py [STEPS]

Seats take turns within a game, so the collector pairs each move with its own seat's next decision.
"""

import sys

import numpy as np
import torch
from torch import nn

import blitz_agents
import blitz_env

GAMES, PLAYERS, EXPLORATION, LEARNING_RATE = 512, 2, 0.05, 0.002

steps = int(sys.argv[1]) if len(sys.argv) > 1 else 2_000_000
torch.set_num_threads(1)
torch.manual_seed(0)
dice = np.random.default_rng(0)

env = blitz_env.BatchEnv(GAMES, players=PLAYERS, view="compact", reward="round", seed=0)
collector = blitz_env.Collector(env, episode="round")
step = collector.reset()
layers = [nn.Linear(step.observation.shape[1], 64), nn.Linear(64, step.action_mask.shape[1])]
network = nn.Sequential(layers[0], nn.ReLU(), layers[1])
optimizer = torch.optim.Adam(network.parameters())


@torch.no_grad()
def legal_values(observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
    return np.where(masks, network(torch.from_numpy(observations)).numpy(), -np.inf)


for done in range(0, steps, GAMES):
    best = legal_values(step.observation, step.action_mask).argmax(1)
    any_move = (dice.random(step.action_mask.shape) + step.action_mask).argmax(1)
    step = collector.step(np.where(dice.random(GAMES) < EXPLORATION, any_move, best))

    data = collector.take()
    best_next = legal_values(data.next_observations, data.next_masks).max(1)
    targets = torch.from_numpy(data.returns(best_next, gae_lambda=0))
    values = network(torch.from_numpy(data.observations))[np.arange(len(data)), data.actions]
    optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 - done / steps)
    optimizer.zero_grad()
    ((values - targets).square().sum() / GAMES).backward()
    optimizer.step()

weights = [(layer.weight.detach().numpy(), layer.bias.detach().numpy()) for layer in layers]
result = blitz_agents.evaluate(blitz_agents.Policy(weights), "greedy", matches=4000, seed=0)
print(f"Won {result.win_rate:.1%} of {result.matches:,} matches against greedy")
