"""Three-player matches through TorchRL's wrapper: python examples/torchrl_match.py [MATCHES]"""

import sys

from seats_stay import SeatsStay
from torchrl.envs import PettingZooWrapper

import blitz_env

MAX_STEPS = 10_000

matches = int(sys.argv[1]) if len(sys.argv) > 1 else 5
game = blitz_env.env(players=3)
env = PettingZooWrapper(SeatsStay(game), use_mask=True, categorical_actions=True, seed=0)

for _ in range(matches):
    rollout = env.rollout(MAX_STEPS)  # random legal moves; pass your own policy here
    returns = [rollout["next", seat, "reward"].sum().item() for seat in game.possible_agents]
    print(f"returns {[round(each, 2) for each in returns]}")
