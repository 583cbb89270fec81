"""Train TorchRL's DQN with masks: python examples/torchrl_dqn.py [STEPS]"""

import sys

import gymnasium
import torch
from tensordict.nn import TensorDictSequential
from torch import nn
from torchrl.collectors import Collector
from torchrl.data import Binary, Composite, LazyTensorStorage, ReplayBuffer
from torchrl.envs import DTypeCastTransform, GymWrapper, default_info_dict_reader
from torchrl.modules import EGreedyModule, QValueActor
from torchrl.objectives import DQNLoss, SoftUpdate

import blitz_agents

GAMES, FEATURES, ACTIONS, LEARNING_RATE = 256, 192, 7, 0.001

steps = int(sys.argv[1]) if len(sys.argv) > 1 else 300_000
torch.set_num_threads(1)
torch.manual_seed(0)

# TorchRL restarts finished games itself, and reads the mask from the info.
games = gymnasium.make_vec("blitz_env:Blitz-v1", GAMES, seed=0, autoreset_mode="Disabled")
env = GymWrapper(games, categorical_action_encoding=True)
mask = Composite(action_mask=Binary(shape=(GAMES, ACTIONS), dtype=torch.int8), shape=(GAMES,))
env.set_info_dict_reader(default_info_dict_reader(["action_mask"], spec=mask))
env = env.append_transform(DTypeCastTransform(torch.int8, torch.bool, in_keys=["action_mask"]))

network = nn.Sequential(nn.Linear(FEATURES, 128), nn.ReLU(), nn.Linear(128, ACTIONS))
actor = QValueActor(
    network, in_keys=["observation"], spec=env.action_spec_unbatched, action_mask_key="action_mask"
)
explore = EGreedyModule(env.action_spec, 0.5, 0.05, steps // 4, action_mask_key="action_mask")
collector = Collector(
    env,
    TensorDictSequential(actor, explore),
    frames_per_batch=GAMES,
    total_frames=steps // GAMES * GAMES,
)
buffer = ReplayBuffer(storage=LazyTensorStorage(100_000), batch_size=512)
loss = DQNLoss(actor, action_space="categorical")
loss.make_value_estimator(gamma=1.0)
target, optimizer = SoftUpdate(loss, tau=0.05), torch.optim.Adam(loss.parameters())

for number, batch in enumerate(collector):
    buffer.extend(batch.reshape(-1))
    optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 - number * GAMES / steps)
    optimizer.zero_grad()
    loss(buffer.sample())["loss"].backward()
    optimizer.step()
    target.step()
    explore.step(GAMES)

agent = blitz_agents.from_torch(network)  # give it a path as well, to save it
result = blitz_agents.evaluate(agent, "greedy", matches=4000, seed=0)
print(f"Won {result.win_rate:.1%} of {result.matches:,} matches against greedy")
