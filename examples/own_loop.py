"""Q-learning by self-play, straight on BatchEnv: python examples/own_loop.py [STEPS]

Seats take turns within a game, so a move is judged by its own seat's next decision.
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
step = env.reset()
width, moves = step.observation.shape[1], step.action_mask.shape[1]
layers = [nn.Linear(width, 64), nn.Linear(64, moves)]
network = nn.Sequential(layers[0], nn.ReLU(), layers[1])
optimizer = torch.optim.Adam(network.parameters())

# Each seat's latest decision in each game, while it waits to be judged.
seen = np.zeros((GAMES, PLAYERS, width), np.float32)
chosen = np.zeros((GAMES, PLAYERS), np.int64)
waiting = np.zeros((GAMES, PLAYERS), bool)

for done in range(0, steps, GAMES):
    acting = np.arange(GAMES), step.seat
    with torch.no_grad():
        values = network(torch.from_numpy(step.observation)).numpy()
    values[~step.action_mask] = -np.inf
    noise = dice.random(values.shape) * step.action_mask
    actions = np.where(dice.random(GAMES) < EXPLORATION, noise.argmax(1), values.argmax(1))

    # A seat that acts again: its last move was worth the best one it has now.
    again = waiting[acting]
    continued = seen[acting][again], chosen[acting][again], values.max(1)[again]
    seen[acting], chosen[acting], waiting[acting] = step.observation, actions, True

    # A round that ends: every seat's last move was worth that seat's reward.
    step = env.step(actions)
    paid = waiting & step.round_over[:, None]
    ended = seen[paid], chosen[paid], step.rewards[paid]
    waiting[paid] = False

    inputs, played, targets = (
        torch.from_numpy(np.concatenate(parts)) for parts in zip(continued, ended, strict=True)
    )
    errors = network(inputs).gather(1, played[:, None])[:, 0] - targets
    optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 - done / steps)
    optimizer.zero_grad()
    (errors.square().sum() / GAMES).backward()
    optimizer.step()

weights = [(layer.weight.detach().numpy(), layer.bias.detach().numpy()) for layer in layers]
result = blitz_agents.evaluate(blitz_agents.Policy(weights), "greedy", matches=4000, seed=0)
print(f"Won {result.win_rate:.1%} of {result.matches:,} matches against greedy")
