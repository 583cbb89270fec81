"""The loop of self-play: play a rollout, learn from it, report."""

import dataclasses
import itertools
from collections.abc import Mapping, Sequence

import numpy as np
import torch

import blitz_agents
from blitz_agents import Policy
from blitz_agents.internal import Player
from blitz_common import InputError, derive_seed
from blitz_env import Rules
from blitz_env.internal import Cpu

from ..._kernels.peek import PEEK_WIDTH, peek
from .. import Algorithm
from ..run import Run
from ..shared.experience import check_room, load_open, save_open
from ..shared.hardware import Hardware
from ..shared.network import Layer
from ..shared.opponents import AskedOpponent, MlpOpponent, compact_policy, is_mlp
from ..shared.saving import prefixed, unprefixed
from ..shared.schedule import rollouts
from ..shared.table import Lesson, Table
from .learner import Batch, Learner
from .settings import SelfPlaySettings


def check(settings: SelfPlaySettings, rules: Rules) -> None:
    if _self_play_share(settings) < 0:
        raise InputError("opponent_share and snapshot_share add up to more than 1")
    check_room(settings.games, settings.rollout)
    for table in _table_rules(settings, rules):
        for opponent in settings.opponents:
            blitz_agents.load(opponent, table)
    _starting_policy(settings, rules)


def train(run: Run) -> Policy:
    settings = SelfPlaySettings.parse(run.options)
    hardware = Hardware(run.device, settings.precision, settings.threads)
    torch.set_num_threads(settings.threads)
    trainer = SelfPlay(run, settings, hardware)
    if run.checkpoint:
        trainer.load(run.checkpoint)
    for decisions, progress, seed, steps in rollouts(run, trainer.games, settings.rollout):
        trainer.seat_snapshots(progress, seed)
        metrics = trainer.learner.update(trainer.play(decisions, seed), progress, seed)
        run.report(steps, trainer.policy, trainer.save, **metrics)
    return trainer.policy()


def _self_play_share(settings: SelfPlaySettings) -> float:
    opponents = settings.opponent_share if settings.opponents else 0
    return round(1 - opponents - settings.snapshot_share, 9)


def _table_rules(settings: SelfPlaySettings, rules: Rules) -> list[Rules]:
    changes = (each if isinstance(each, dict) else {"players": each} for each in settings.tables)
    return [Rules.from_dict(dataclasses.asdict(rules) | each) for each in changes] or [rules]


def _starting_policy(settings: SelfPlaySettings, rules: Rules) -> Policy | None:
    if not settings.start_from:
        return None
    agent = blitz_agents.load(settings.start_from, rules)
    policy = compact_policy(agent, rules.players)
    if not policy or policy.activation != "relu" or policy.normalize:
        raise InputError(f"Training can only start from a self-play policy, not {agent.name}")
    return policy


class SelfPlay:
    """A group is the games of one table size and opponent. It is cut into tables, for the cores."""

    def __init__(self, run: Run, settings: SelfPlaySettings, hardware: Hardware) -> None:
        self.settings, self._run, self._hardware = settings, run, hardware
        self.learner = Learner(settings, hardware, run.seed, _starting_policy(settings, run.rules))
        peeks = peek if settings.critic_peeks else None, PEEK_WIDTH, settings.critic_peeks
        task = run.view, run.episode, settings.reward, settings.rollout
        lesson = Lesson(*task, hardware.dtype, *peeks)
        self.snapshots: list[Policy] = []
        self._groups: list[list[Table]] = []
        self._snapshot_groups: list[list[Table]] = []
        for rules in _table_rules(settings, run.rules):
            if share := _self_play_share(settings):
                self._add_group(share, rules, None, lesson, run.seed)
            for name in settings.opponents if settings.opponent_share else ():
                share = settings.opponent_share / len(settings.opponents)
                self._add_group(share, rules, blitz_agents.load(name, rules), lesson, run.seed)
            if settings.snapshot_share:
                self._add_group(settings.snapshot_share, rules, self.policy(), lesson, run.seed)
                self._snapshot_groups.append(self._groups[-1])
        self._tables = list(itertools.chain(*self._groups))
        self._experiences = [table.experience for table in self._tables]
        room = sum(len(each.actions) for each in self._experiences)
        self._batch = Batch.empty(room, hardware.dtype, hardware.games.name)
        self.games = sum(each.games for each in self._experiences)

    def _add_group(
        self, share: float, rules: Rules, agent: Player | None, lesson: Lesson, seed: int
    ) -> None:
        hardware, seed = self._hardware, derive_seed(seed, "table", len(self._groups))
        games = max(round(self.settings.games * share / max(len(self.settings.tables), 1)), 1)
        if agent and not is_mlp(agent, rules.players):
            self._groups.append([Table(games, rules, lesson, seed, Cpu(), AskedOpponent(agent))])
            return
        self._groups.append([])
        for index, count in enumerate(hardware.table_sizes(games)):
            opponent = self._frozen(agent, rules) if agent else None
            table = Table(count, rules, lesson, derive_seed(seed, index), hardware.games, opponent)
            self._groups[-1].append(table)

    def _frozen(self, agent: Player, rules: Rules) -> MlpOpponent:
        return MlpOpponent(agent, rules.players, self._hardware)

    def policy(self) -> Policy:
        return self._as_policy(self.learner.sharpened_layers())

    def _as_policy(self, layers: Sequence[Layer]) -> Policy:
        run, deterministic = self._run, self.settings.deterministic
        return Policy(layers, view=run.view, rules=run.rules, deterministic=deterministic)

    def seat_snapshots(self, progress: float, seed: int) -> None:
        if self._snapshot_groups and len(self.snapshots) <= progress * self.settings.snapshots:
            self.snapshots.append(self.policy())
        rng, count = np.random.default_rng(seed), len(self.snapshots)
        for group in self._snapshot_groups:
            # The later half only: the first snapshots are too weak to teach anything.
            snapshot = self.snapshots[rng.integers(count // 2, count)]
            for table in group:
                table.opponent = self._frozen(snapshot, table.set.rules)

    def play(self, decisions: int, seed: int) -> Batch:
        """A rollout at every table, as one batch."""
        sizes = (each.size + decisions * each.games for each in self._experiences)
        edges = [0, *itertools.accumulate(sizes)]

        def rollout(index: int) -> None:
            table = self._tables[index]
            table.play(self.learner.actor, decisions, derive_seed(seed, "table", index))
            for column, part in zip(self._batch, self.learner.judge(table.experience), strict=True):
                column[edges[index] : edges[index + 1]] = part
            table.experience.forget_closed()

        self._hardware.map(rollout, range(len(self._tables)))
        return Batch(*(column[: edges[-1]] for column in self._batch))

    def save(self) -> dict[str, np.ndarray]:
        arrays = self.learner.save() | prefixed("experience", save_open(self._experiences))
        for index, group in enumerate(self._groups):
            saved = [table.set.save() for table in group]
            joined = {name: np.concatenate([each[name] for each in saved]) for name in saved[0]}
            arrays |= prefixed(f"table.{index}", joined)
        for index, layers in enumerate(zip(*(old.layers for old in self.snapshots), strict=True)):
            arrays[f"snapshots.weight.{index}"] = np.stack([weight for weight, _ in layers])
            arrays[f"snapshots.bias.{index}"] = np.stack([bias for _, bias in layers])
        return arrays

    def load(self, arrays: Mapping[str, np.ndarray]) -> None:
        self.learner.load(arrays)
        load_open(self._experiences, unprefixed("experience", arrays))
        for index, group in enumerate(self._groups):
            saved, start = unprefixed(f"table.{index}", arrays), 0
            for table in group:
                stop = start + table.experience.games
                table.load({name: column[start:stop] for name, column in saved.items()})
                start = stop
        weights, biases = (unprefixed(f"snapshots.{part}", arrays) for part in ("weight", "bias"))
        for age in range(len(weights.get("0", ()))):
            layers = [(weights[str(i)][age], biases[str(i)][age]) for i in range(len(weights))]
            self.snapshots.append(self._as_policy(layers))


SELF_PLAY = Algorithm(
    "selfplay",
    train,
    6_000_000,
    SelfPlaySettings,
    check,
    critic_peeks=lambda settings: settings.critic_peeks,
    games_on_gpu=True,
)
