"""The loop of self-play: play a rollout, learn from it, report."""

import dataclasses
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch

import blitz_agents
from blitz_agents import Policy
from blitz_common import InputError, derive_key, derive_seed
from blitz_env import Rules
from blitz_env.internal import COMPACT

from ..._kernels.learning import sample_actions
from ..._kernels.peek import PEEK_WIDTH, peek
from .. import Algorithm
from ..networks import borrowing_torch, prefixed, unprefixed, weights_of
from ..run import Run
from ..settings import make_settings
from .experience import Experience, check_room
from .games import SelfPlayGames, TrainingGames, VersusGames
from .learner import Learner
from .settings import Settings


def check(settings: Settings, rules: Rules) -> None:
    if _self_play_share(settings) < 0:
        raise InputError("opponent_share and snapshot_share add up to more than 1")
    check_room(settings.games, settings.rollout)
    for opponent in settings.opponents:
        for table in _table_rules(settings, rules):
            blitz_agents.load(opponent, table)
    _starting_policy(settings, rules)


def train(run: Run) -> Policy:
    settings = make_settings(Settings, run.options)
    # Actor and critic learn side by side, unless PyTorch is held to one thread, as in a job.
    workers = min(torch.get_num_threads(), 2)
    pool = ThreadPoolExecutor(
        workers, initializer=torch.set_num_threads, initargs=(settings.threads,)
    )
    with borrowing_torch(settings.threads), pool:
        trainer = SelfPlay(run, settings, pool)
        if run.checkpoint:
            trainer.load(run.checkpoint)
        steps = run.steps_done
        while steps < run.steps:
            # All chance in an iteration comes from here, so a resumed run needs no saved generator.
            seed = derive_seed(run.seed, "iteration", steps)
            rng, progress = np.random.default_rng(seed), steps / run.steps
            trainer.seat_opponents(progress, seed, rng)
            for turn in range(min(settings.rollout, -(-(run.steps - steps) // trainer.games))):
                trainer.play_one_decision(derive_key(seed, turn))
                steps += trainer.games
            metrics = trainer.learner.update(trainer.experience, progress, rng)
            trainer.experience.forget_closed()
            run.report(steps, trainer.policy, trainer.save, **metrics)
    return trainer.policy()


def _self_play_share(settings: Settings) -> float:
    opponents = settings.opponent_share if settings.opponents else 0
    return round(1 - opponents - settings.snapshot_share, 9)


def _table_rules(settings: Settings, rules: Rules) -> list[Rules]:
    return [dataclasses.replace(rules, players=size) for size in settings.tables] or [rules]


def _starting_policy(settings: Settings, rules: Rules) -> Policy | None:
    if not settings.start_from:
        return None
    agent = blitz_agents.load(settings.start_from, rules)
    policy = getattr(agent, "policy_for", lambda players: agent)(rules.players)
    ours = COMPACT.full_name, "relu", None
    if not isinstance(policy, Policy) or (policy.view, policy.activation, policy.normalize) != ours:
        raise InputError(f"Training can only start from a self-play policy, not {agent.name}")
    return policy


class SelfPlay:
    def __init__(self, run: Run, settings: Settings, pool: ThreadPoolExecutor) -> None:
        self.settings, self.rules = settings, run.rules
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(derive_seed(run.seed, "weights"))
            self.learner = Learner(
                settings, run.device, _starting_policy(settings, run.rules), pool
            )
        self.snapshots: list[Policy] = []
        self.tables: list[TrainingGames] = []
        self.snapshot_tables: list[VersusGames] = []
        for rules in _table_rules(settings, run.rules):
            self._add_tables(rules, run)
        self.starts = np.cumsum([0, *(len(table.set.rows) for table in self.tables)]).tolist()
        self.games = self.starts[-1]
        players = max(table.players for table in self.tables)
        self.experience = Experience(self.games, settings.rollout, players, self.learner.dtype)

    def _add_tables(self, rules: Rules, run: Run) -> None:
        settings = self.settings

        def table_of(share: float) -> tuple[int, Rules, str, str, int]:
            games = round(settings.games * share / max(len(settings.tables), 1))
            seed = derive_seed(run.seed, "table", len(self.tables))
            return max(games, 1), rules, run.episode, settings.reward, seed

        if share := _self_play_share(settings):
            self.tables.append(SelfPlayGames(*table_of(share)))
        for opponent in settings.opponents if settings.opponent_share else ():
            share = settings.opponent_share / len(settings.opponents)
            self.tables.append(VersusGames(*table_of(share), opponent))
        if settings.snapshot_share:
            self.snapshot_tables.append(
                VersusGames(*table_of(settings.snapshot_share), self.policy())
            )
            self.tables.append(self.snapshot_tables[-1])

    def policy(self) -> Policy:
        deterministic = self.settings.deterministic
        return Policy(
            weights_of(self.learner.actor.layers), rules=self.rules, deterministic=deterministic
        )

    def seat_opponents(self, progress: float, seed: int, rng: np.random.Generator) -> None:
        if self.snapshot_tables and len(self.snapshots) <= progress * self.settings.snapshots:
            self.snapshots.append(self.policy())
        for versus in self.snapshot_tables:
            # The later half only: the first snapshots are too weak to teach anything.
            count = len(self.snapshots)
            versus.set_opponents(self.snapshots[rng.integers(count // 2, count)])
        for index, table in enumerate(self.tables):
            table.reseed(derive_seed(seed, "opponents", index))

    @torch.no_grad()
    def play_one_decision(self, key: np.uint64) -> None:
        experience = self.experience
        rows = experience.add(np.concatenate([table.seats for table in self.tables]))
        features, masks = experience.features[rows], experience.masks[rows]
        peeks = np.zeros((self.games, PEEK_WIDTH), np.float32)
        parts = list(zip(self.tables, map(slice, self.starts, self.starts[1:]), strict=False))
        for table, part in parts:
            features[part], masks[part] = torch.from_numpy(table.features), table.masks
            if self.settings.critic_peeks:
                peek(table.set.games, peeks[part])
        experience.peeks[rows] = torch.from_numpy(peeks)
        actions, logits = experience.actions[rows], self.learner.actor(features).cpu().numpy()
        sample_actions(logits.T.copy(), masks, key, actions, experience.log_probs[rows])
        for table, part in parts:
            games, rewards, ends = table.step(actions[part])
            experience.credit(part.start + games, rewards, ends)

    def save(self) -> dict[str, np.ndarray]:
        arrays = self.learner.save()
        arrays |= prefixed("experience", self.experience.save())
        for index, table in enumerate(self.tables):
            arrays |= prefixed(f"table.{index}", table.set.save())
        for index, layers in enumerate(zip(*(old.layers for old in self.snapshots), strict=True)):
            arrays[f"snapshots.weight.{index}"] = np.stack([weight for weight, _ in layers])
            arrays[f"snapshots.bias.{index}"] = np.stack([bias for _, bias in layers])
        return arrays

    def load(self, arrays: Mapping[str, np.ndarray]) -> None:
        self.learner.load(arrays)
        self.experience.load(unprefixed("experience", arrays))
        for index, table in enumerate(self.tables):
            table.load(unprefixed(f"table.{index}", arrays))
        weights, biases = (unprefixed(f"snapshots.{part}", arrays) for part in ("weight", "bias"))
        for age in range(len(weights.get("0", ()))):
            layers = [(weights[str(i)][age], biases[str(i)][age]) for i in range(len(weights))]
            self.snapshots.append(Policy(layers, deterministic=self.settings.deterministic))


SELF_PLAY = Algorithm("selfplay", train, 6_000_000, Settings, check)
