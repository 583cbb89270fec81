"""Deep Monte Carlo by self-play: each move's value is regressed on its seat's own return."""

import math
from typing import Annotated

import numpy as np
import torch
from torch import nn

from blitz_agents import Policy
from blitz_common import check_fits, derive_seed
from blitz_common.models import Range, Settings
from blitz_env import Rules, Step, Transitions
from blitz_env.internal.engine import COMPACT_ACTIONS, COMPACT_WIDTH

from . import Algorithm
from .run import Run
from .settings import Layers, Share, Threads
from .shared.net import epsilon_greedy
from .shared.network import Network, first_weights
from .shared.optimizer import Descent
from .shared.schedule import Count, Epochs, Games, collector_for, rollouts

_BYTES_PER_DECISION = 3 * 4 * COMPACT_WIDTH  # float32 features: with the collector's spare room


class DmcSettings(Settings):
    games: Games = 512
    rollout: Count = 16
    epochs: Epochs = 2
    batch: Annotated[int, Range(1, 2**20)] = 512
    learning_rate: Share = 0.002
    epsilon_start: Share = 0.2
    epsilon_end: Share = 0.02
    weight_decay: Annotated[float, Range(0, 100)] = 0.0
    hidden: Layers = (128, 64)
    threads: Threads = 1


def check(settings: DmcSettings, rules: Rules) -> None:
    decisions = settings.games * settings.rollout
    check_fits(f"A rollout of {decisions:,} decisions", decisions * _BYTES_PER_DECISION)


def train(run: Run) -> Policy:
    settings = DmcSettings.parse(run.options)
    torch.set_num_threads(settings.threads)
    learner = _Learner(run, settings)
    collector = collector_for(run, settings.games, settings.rollout)
    step = collector.reset()
    for rollout in rollouts(run, len(collector.env), settings.rollout):
        for _ in range(rollout.decisions):
            step = collector.step(learner.choose(step, rollout.progress))
        loss = learner.fit(collector.take(whole_episodes=True), rollout.progress)
        run.report(rollout.steps, learner.policy, learner.network.save, loss=loss)
    return learner.policy()


class _Learner:
    """The network has one output more than there are moves: a value that all of them share.

    It takes up how good the position is, so that a rarely tried move starts from a fair guess.
    It cannot change which move is best, so the policy leaves it out.
    """

    def __init__(self, run: Run, settings: DmcSettings) -> None:
        self.settings, self._run = settings, run
        sizes = COMPACT_WIDTH, *settings.hidden, COMPACT_ACTIONS + 1
        weights = first_weights(sizes, 0.01, derive_seed(run.seed, "weights"))
        adamw = Descent(False, (0.9, 0.999), settings.weight_decay, max_gradient_norm=math.inf)
        self.network = Network(weights, run.device, torch.float32, adamw)
        self.rng = np.random.default_rng(derive_seed(run.seed, "dice", run.steps_done))
        if run.checkpoint:
            self.network.load(run.checkpoint)

    @torch.no_grad()
    def choose(self, step: Step, progress: float) -> np.ndarray:
        values = self.network(torch.from_numpy(step.observation))[:COMPACT_ACTIONS].numpy().T
        ends = self.settings.epsilon_start, self.settings.epsilon_end
        epsilon = float(np.interp(progress, (0, 1), ends))
        return epsilon_greedy(values, step.action_mask, epsilon, self.rng)

    def fit(self, decisions: Transitions, progress: float) -> float:
        returns = decisions.returns()
        if not len(returns):
            return 0.0
        rate, targets = self.settings.learning_rate * (1 - progress), torch.from_numpy(returns)
        features, actions = map(torch.from_numpy, (decisions.observations, decisions.actions))
        batches, losses = max(round(len(returns) / self.settings.batch), 1), []
        for _ in range(self.settings.epochs):
            for rows in torch.from_numpy(self.rng.permutation(len(returns))).tensor_split(batches):
                outputs = self.network(features.index_select(0, rows))
                values = outputs.gather(0, actions[None, rows])[0] + outputs[-1]
                loss = nn.functional.mse_loss(values, targets[rows])
                self.network.descend(self.network.gradient(loss), rate)
                losses.append(loss.detach())
        return float(torch.stack(losses).mean())

    def policy(self) -> Policy:
        *hidden, (weight, bias) = self.network.layers()
        layers = [*hidden, (weight[:COMPACT_ACTIONS], bias[:COMPACT_ACTIONS])]
        return Policy(layers, view=self._run.view, rules=self._run.rules)


DMC = Algorithm("dmc", train, 8_000_000, DmcSettings, check)
