"""Runs a Stable-Baselines3 algorithm as a Blitz run: opponents, reports, files and resuming."""

import collections
import io
import random
import warnings
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import LinearSchedule
from torch import nn

import blitz_agents
from blitz_agents import Agent, from_sb3
from blitz_agents.internal import MODEL_FILE
from blitz_common import derive_seed, derive_small_seed, write_atomically

from ..._vec_env.vec_env import BlitzVecEnv, RoundByRound
from .. import Algorithm
from ..run import Run
from ..shared.saving import load_learner, save_learner
from .settings import A2CSettings, ActorCritic, DQNSettings, PPOSettings, Shared, check, is_self

_FEWEST_ROLLOUTS = 16  # a small budget gets fewer games, so that it still learns
_FEWEST_GAMES = 2  # advantages are normalised within a minibatch
_DECISIONS_PER_OPPONENT = 32  # in each game, before the next opponent is drawn
_SNAPSHOTS_KEPT = 5


def _algorithm(name: str, model: Any, settings: type[Shared], steps: int) -> Algorithm:
    def train(run: Run) -> Agent:
        return _train(run, model, settings.parse(run.options))

    return Algorithm(name, train, steps, settings, check)


MASKABLE_PPO = _algorithm("maskable-ppo", MaskablePPO, PPOSettings, 3_000_000)
PLAIN_PPO = _algorithm("ppo", PPO, PPOSettings, 4_000_000)
PLAIN_A2C = _algorithm("a2c", A2C, A2CSettings, 4_000_000)
PLAIN_DQN = _algorithm("dqn", DQN, DQNSettings, 4_000_000)


def _train(run: Run, algorithm: Any, settings: Shared) -> Agent:
    torch.set_num_threads(settings.threads)
    with warnings.catch_warnings():
        # Expected of the algorithms that know no masks.
        warnings.filterwarnings("ignore", "An illegal action was replaced")
        model = _make_model(run, algorithm, settings)
        if run.checkpoint:
            load_learner(model.policy, model.policy.optimizer, run.checkpoint)
            model.num_timesteps = run.steps_done
            if algorithm is DQN:
                # The replay buffer is not saved: refill it before learning from it.
                model.learning_starts += run.steps_done
        reporter = _Reporter(run, settings, model)
        if (left := run.steps - run.steps_done) > 0:
            try:
                model.learn(left, reporter, log_interval=None, reset_num_timesteps=False)
            except ValueError:
                reporter.agent()  # says so, if the cause is that the weights are not finite
                raise
        reporter.report()
        return reporter.agent()


def _make_model(run: Run, algorithm: Any, settings: Shared) -> Any:
    affordable = run.steps // (settings.rollout * _FEWEST_ROLLOUTS)
    games = min(settings.games, max(affordable, _FEWEST_GAMES))
    reward = "round" if run.episode == "round" else settings.reward
    kind = RoundByRound if reward == "round" else BlitzVecEnv
    env = kind(games, rules=run.rules, episode=run.episode, view=run.view, reward=reward)
    _seed(env, run.device, derive_small_seed(run.seed, "stable-baselines3", run.steps_done))
    model = algorithm(
        "MlpPolicy",
        env,
        learning_rate=LinearSchedule(settings.learning_rate, 0.0, 1.0),
        gamma=settings.gamma,
        policy_kwargs={"net_arch": list(settings.hidden), "activation_fn": nn.ReLU},
        device=run.device,
        **settings.arguments(games),
    )
    model.set_logger(Logger(None, []))
    return model


def _seed(env: Any, device: str, seed: int) -> None:
    """As a model's own `seed` would, but for its reseeding every GPU. Resuming meets new deals."""
    for reseed in (random.seed, np.random.seed, torch.default_generator.manual_seed):
        reseed(seed)
    if device != "cpu":
        state = torch.Generator(device).manual_seed(seed).get_state()
        torch.get_device_module(device).set_rng_state(state, device)
    env.action_space.seed(seed)
    env.seed(seed)


class _Reporter(BaseCallback):
    """Between rollouts it reports, anneals the entropy bonus and seats the opponents."""

    def __init__(self, run: Run, settings: Shared, model: Any) -> None:
        super().__init__()
        self._run, self._settings, self._learner = run, settings, model
        seed = derive_seed(run.seed, "opponents", run.steps_done)
        self._rng = np.random.default_rng(seed)
        self._opponents: list[Agent | None] = [
            None if is_self(name) else blitz_agents.load(name, run.rules, derive_seed(seed, index))
            for index, name in enumerate(settings.opponents)
        ]
        self._snapshots: collections.deque[Agent] = collections.deque(maxlen=_SNAPSHOTS_KEPT)
        self._next_snapshot = self._next_seating = 0.0
        self._seat_opponent()

    def _on_rollout_start(self) -> None:
        steps, settings = self._learner.num_timesteps, self._settings
        if steps > self._run.steps_done:
            self.report()
        if steps >= self._next_seating:
            self._seat_opponent()
        if isinstance(settings, ActorCritic):
            entropies = settings.entropy_start, settings.entropy_end
            self._learner.ent_coef = float(np.interp(steps, (0, self._run.steps), entropies))

    def _on_step(self) -> bool:
        return self._learner.num_timesteps < self._run.steps

    def _seat_opponent(self) -> None:
        model = self._learner
        if None in self._opponents and model.num_timesteps >= self._next_snapshot:
            self._snapshots.append(self.agent())
            self._next_snapshot = model.num_timesteps + self._run.steps / self._settings.snapshots
        opponent = self._opponents[self._rng.integers(len(self._opponents))]
        if opponent is None:
            opponent = self._snapshots[self._rng.integers(len(self._snapshots))]
        model.env.set_opponents(opponent)
        self._next_seating = model.num_timesteps + _DECISIONS_PER_OPPONENT * model.n_envs

    def agent(self) -> Agent:
        return from_sb3(self._learner, vec_normalize=False, view=self._run.view)

    def report(self) -> None:
        model = self._learner
        metrics = {
            name.rpartition("/")[2]: value for name, value in model.logger.name_to_value.items()
        }
        self._run.report(model.num_timesteps, self.agent, self._save, **metrics)

    def _save(self) -> dict[str, np.ndarray]:
        """The checkpoint's arrays. SB3's own file is written whenever they are."""
        archive = io.BytesIO()
        self._learner.save(archive, exclude=["_last_obs", "_last_original_obs"])
        write_atomically(self._run.folder / MODEL_FILE, archive.getvalue())
        return save_learner(self._learner.policy, self._learner.policy.optimizer)
