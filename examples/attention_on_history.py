"""Masked Q-learning on the history view: python examples/attention_on_history.py [STEPS]

A small attention layer reads the round's turns.
"""

import sys

import gymnasium
import numpy as np
import torch
from torch import nn

import blitz_agents
import blitz_env

GAMES, WIDTH, EXPLORATION, LEARNING_RATE = 256, 32, 0.05, 0.002
EVENTS = blitz_env.layout(view="history")["events"]


class Player(nn.Module):
    """Features of the position ask the round's turns, and both decide what each move is worth."""

    observes = "history"

    def __init__(self) -> None:
        super().__init__()
        self.seat, self.move, self.card, self.place = (
            nn.Embedding(n, WIDTH) for n in (2, 4, 53, 64)
        )
        self.position = nn.Sequential(nn.Linear(192, 128), nn.ReLU())
        self.query, self.head = nn.Linear(128, WIDTH), nn.Linear(128 + WIDTH, 7)

    def forward(self, observations: np.ndarray, masks: np.ndarray) -> torch.Tensor:
        """The values of the compact view's seven moves, with the illegal ones masked."""
        features, legal = map(torch.from_numpy, blitz_env.to_compact(observations, masks))
        events = torch.from_numpy(observations[:, EVENTS]).long().reshape(len(masks), -1, 3)
        longest = max(int((events[..., 1] > 0).sum(1).max()), 1)
        seat, move, card = events[:, :longest].unbind(2)
        turns = self.seat(seat) + self.move(move) + self.card(card) + self.place.weight[:longest]
        position = self.position(features)
        scores = (turns @ self.query(position)[..., None])[..., 0] / WIDTH**0.5
        weights = scores.masked_fill(move == 0, -1e4).softmax(1) * (move > 0)
        recalled = (weights[:, None] @ turns)[:, 0] / WIDTH**0.5
        return self.head(torch.cat([position, recalled], 1)).masked_fill(~legal, -1e4)

    @torch.no_grad()
    def act(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        best = self(observations, masks).argmax(1).numpy()
        return blitz_env.actions_from_compact(observations, best)


steps = int(sys.argv[1]) if len(sys.argv) > 1 else 500_000
torch.set_num_threads(1)
torch.manual_seed(0)
player = Player()
optimizer = torch.optim.Adam(player.parameters())

env = gymnasium.make_vec("blitz_env:Blitz-v1", GAMES, view="history")
seen, info = env.reset(seed=0)
ended = torch.zeros(GAMES, dtype=torch.bool)
for done in range(0, steps, GAMES):
    values = player(seen, info["action_mask"])
    exploring = torch.rand(GAMES, 1) < EXPLORATION
    chosen = (values.detach() + 100 * exploring * torch.rand(values.shape)).argmax(1)
    # A game whose episode has ended ignores its action, and restarts.
    actions, playing = np.zeros(GAMES, np.int64), ~ended.numpy()
    actions[playing] = blitz_env.actions_from_compact(seen[playing], chosen.numpy()[playing])
    seen, rewards, terminated, _, info = env.step(actions)
    ended = torch.from_numpy(terminated)
    with torch.no_grad():
        targets = torch.from_numpy(rewards) + ~ended * player(seen, info["action_mask"]).amax(1)
    loss = (values.gather(1, chosen[:, None])[:, 0] - targets)[playing].square().mean()
    optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 - done / steps)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()

result = blitz_agents.evaluate(player, "greedy", matches=4000, seed=0)
print(f"Won {result.win_rate:.1%} of {result.matches:,} matches against greedy")
