"""Deep Monte Carlo by self-play: each move's value is regressed on its seat's own return."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from blitz_agents import Policy
from blitz_common import check_fits, derive_seed
from blitz_env import BatchEnv, Rules, Step
from blitz_env.internal.engine import COMPACT_ACTIONS, COMPACT_WIDTH

from . import Algorithm
from .networks import borrowing_torch, load_learner, mlp, save_learner, weights_of
from .run import Run
from .settings import MAX_LAYER, make_settings, setting

_FEWEST_ROLLOUTS = 16  # a small budget gets fewer games, so that it still learns
_BYTES_PER_DECISION = 3 * 4 * COMPACT_WIDTH  # float32 features: as played, joined and sorted out
_FIRST_OUTPUT_GAIN = 0.01


@dataclass(frozen=True)
class Settings:
    games: int = setting(512, 1, 2**20)
    rollout: int = setting(16, 1, 4096)
    epochs: int = setting(2, 1, 100)
    batch: int = setting(512, 1, 2**20)
    learning_rate: float = setting(0.002, 0, 1)
    epsilon_start: float = setting(0.2, 0, 1)
    epsilon_end: float = setting(0.02, 0, 1)
    weight_decay: float = setting(0.0, 0, 100)
    hidden: tuple[int, ...] = setting((128, 64), 1, MAX_LAYER)
    threads: int = setting(1, 1, 256)


class Decisions(NamedTuple):
    features: np.ndarray
    actions: np.ndarray
    games: np.ndarray
    seats: np.ndarray

    def where(self, chosen: np.ndarray) -> "Decisions":
        return Decisions(*(column[chosen] for column in self))


def check(settings: Settings, rules: Rules) -> None:
    decisions = settings.games * settings.rollout
    check_fits(f"A rollout of {decisions:,} decisions", decisions * _BYTES_PER_DECISION)


def train(run: Run) -> Policy:
    settings = make_settings(Settings, run.options)
    with borrowing_torch(settings.threads):
        learner = _Learner(run, settings)
        steps = run.steps_done
        games = min(settings.games, max(run.steps // (settings.rollout * _FEWEST_ROLLOUTS), 1))
        seed = derive_seed(run.seed, "deals", steps)  # so a resumed run meets new ones
        env = BatchEnv(
            games, rules=run.rules, seed=seed, episode=run.episode, view="compact", reward="round"
        )
        step, in_play = env.reset(), list[Decisions]()
        while steps < run.steps:
            progress, played, results = steps / run.steps, [], []
            for _ in range(min(settings.rollout, -(-(run.steps - steps) // games))):
                actions = learner.choose(step, progress)
                played.append(Decisions(step.observation, actions, np.arange(games), step.seat))
                step = env.step(actions)
                results.append((step.rewards, step.round_over))
                steps += games
            decisions = Decisions(*map(np.concatenate, zip(*in_play, *played, strict=True)))
            returns = round_returns(in_play, played, results)
            # Rounds that are still going wait for their result: dropping them would favour
            # short rounds.
            waiting = np.isnan(returns)
            in_play = [decisions.where(waiting)]
            loss = learner.fit(decisions.where(~waiting), returns[~waiting], progress)
            run.report(steps, learner.policy, learner.save, loss=loss)
    return learner.policy()


def round_returns(
    earlier: list[Decisions], played: list[Decisions], results: list[tuple[np.ndarray, np.ndarray]]
) -> np.ndarray:
    """What each decision's round paid its seat, `earlier` ones first. NaN until that round ends.

    `results` has the rewards by seat and the `round_over` flags that followed each of `played`.
    """
    paid, returns = np.full_like(results[0][0], np.nan), []
    for decisions, (rewards, round_over) in zip(played[::-1], results[::-1], strict=True):
        paid[round_over] = rewards[round_over]
        returns.append(paid[decisions.games, decisions.seats])
    return np.concatenate([*(paid[each.games, each.seats] for each in earlier), *returns[::-1]])


class _Learner:
    """The network has one output more than there are moves: a value that all of them share.

    It takes up how good the position is, so that a rarely tried move starts from a fair guess.
    It cannot change which move is best, so the policy leaves it out.
    """

    def __init__(self, run: Run, settings: Settings) -> None:
        self.settings, self.device = settings, run.device
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(derive_seed(run.seed, "weights"))
            sizes = COMPACT_WIDTH, *settings.hidden, COMPACT_ACTIONS + 1
            self.network = mlp(sizes, _FIRST_OUTPUT_GAIN).to(run.device)
        self.optimizer = torch.optim.AdamW(
            self.network.parameters(), weight_decay=settings.weight_decay, fused=True
        )
        self.rng = np.random.default_rng(derive_seed(run.seed, "dice", run.steps_done))
        if run.checkpoint:
            load_learner(self.network, self.optimizer, run.checkpoint)

    @torch.no_grad()
    def choose(self, step: Step, progress: float) -> np.ndarray:
        features = torch.from_numpy(step.observation).to(self.device)
        values = self.network(features)[:, :COMPACT_ACTIONS].cpu().numpy()
        ends = self.settings.epsilon_start, self.settings.epsilon_end
        exploring = self.rng.random(len(values)) < np.interp(progress, (0, 1), ends)
        values[exploring] = self.rng.random((exploring.sum(), COMPACT_ACTIONS))
        return np.where(step.action_mask, values, -np.inf).argmax(1)

    def fit(self, decisions: Decisions, returns: np.ndarray, progress: float) -> float:
        if not len(returns):
            return 0.0
        self.optimizer.param_groups[0]["lr"] = self.settings.learning_rate * (1 - progress)
        features, actions, targets = (
            torch.from_numpy(column).to(self.device)
            for column in (decisions.features, decisions.actions, returns)
        )
        batches, losses = max(round(len(returns) / self.settings.batch), 1), []
        for _ in range(self.settings.epochs):
            order = torch.from_numpy(self.rng.permutation(len(returns))).to(self.device)
            for rows in order.tensor_split(batches):
                outputs = self.network(features[rows])
                values = outputs.gather(1, actions[rows, None])[:, 0] + outputs[:, -1]
                loss = nn.functional.mse_loss(values, targets[rows])
                self.optimizer.zero_grad()
                loss.backward()
                self.optimizer.step()
                losses.append(loss.detach())
        return float(torch.stack(losses).mean())

    def policy(self) -> Policy:
        *hidden, (weight, bias) = weights_of(self.network)
        return Policy([*hidden, (weight[:COMPACT_ACTIONS], bias[:COMPACT_ACTIONS])])

    def save(self) -> dict[str, np.ndarray]:
        return save_learner(self.network, self.optimizer)


DMC = Algorithm("dmc", train, 8_000_000, Settings, check)
