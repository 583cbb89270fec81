"""Magnetic mirror descent (Sokota and others, 2023) by self-play, on the compact view.

Each update moves the policy towards the moves that a critic values most, while two KL terms hold
it near the policy before the update and near a magnet, the uniform policy. They damp the cycles of
plain self-play. A best response leads where self-play seldom goes, so games are played more
loosely than the policy would, and a common position counts for little more than a rare one.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from blitz_agents import Policy
from blitz_common import derive_seed
from blitz_env import Rules
from blitz_env.internal import Cpu
from blitz_env.internal.engine import COMPACT_ACTIONS, COMPACT_WIDTH

from .._kernels.peek import HAND_PEEK_WIDTH, PEEK_WIDTH, peek_at_next_hand
from . import Algorithm
from .networks import borrowing_torch, prefixed, unprefixed, weights_of
from .run import Run
from .selfplay.experience import check_room, load_open, save_open
from .selfplay.hardware import working_type
from .selfplay.network import Network
from .selfplay.table import Lesson, Table
from .settings import MAX_LAYER, make_settings, setting

_PEEKS = PEEK_WIDTH + HAND_PEEK_WIDTH
_MASKED_LOGIT = -1e4  # a probability of exactly 0, without the NaNs that infinity brings
_FEWEST_ROLLOUTS = 16  # a small budget gets fewer games, so that it still learns
_SURVEY_GAMES, _SURVEY_STEPS = 512, 32
_LEAST_SPREAD = 0.05  # a feature that hardly varies is not blown up
_CLIP = 10.0  # in standard deviations
_OUTCOME_SHARE = 0.5  # how far a move's real outcome corrects the critic's value of it
_LEAST_CHANCE = 0.1  # the correction is divided by the move's chance, but by no less than this


@dataclass(frozen=True)
class Settings:
    games: int = setting(1024, 1, 2**20)
    rollout: int = setting(16, 1, 4096)
    minibatches: int = setting(8, 1, 4096)
    learning_rate: float = setting(0.006, 0, 1)
    temperature_start: float = setting(0.1, 1e-6, 10)
    temperature_end: float = setting(0.014, 1e-6, 10)
    proximity: float = setting(0.1, 0, 100)
    exploration: float = setting(0.5, 0, 1)
    repeats: int = setting(4, 1, 2**30)
    trace: float = setting(0.5, 0, 1)
    hidden: tuple[int, ...] = setting((128, 128), 1, MAX_LAYER)
    critic_hidden: tuple[int, ...] = setting((128, 64), 1, MAX_LAYER)
    deterministic: bool = False
    precision: str = setting("auto", choices=("auto", "float32", "bfloat16"))
    threads: int = setting(1, 1, 256)


def check(settings: Settings, rules: Rules) -> None:
    check_room(settings.games, settings.rollout)


def train(run: Run) -> Policy:
    settings = make_settings(Settings, run.options)
    with borrowing_torch(settings.threads):
        learner, steps = _Learner(run, settings), run.steps_done
        if run.checkpoint:
            learner.load(run.checkpoint)
        while steps < run.steps:
            # All chance in an iteration comes from here, so a resumed run needs no saved generator.
            seed, progress = derive_seed(run.seed, "iteration", steps), steps / run.steps
            decisions = min(settings.rollout, -(-(run.steps - steps) // learner.count))
            learner.table.play(learner.loose_logits, decisions, seed)
            steps += decisions * learner.count
            metrics = learner.update(progress, np.random.default_rng(seed))
            run.report(steps, learner.policy, learner.save, **metrics)
    return learner.policy()


def _table(run: Run, games: int, rollout: int, purpose: str) -> Table:
    lesson = Lesson(run.episode, "round", rollout, torch.float32, peek_at_next_hand, _PEEKS)
    return Table(games, run.rules, lesson, derive_seed(run.seed, purpose), Cpu())


class _Inputs:
    """The features that vary in a little random play, once each, and standardised.

    With a small pack a third of them are idle, and those that decide a move differ by hundredths.
    """

    def __init__(self, run: Run) -> None:
        table = _table(run, _SURVEY_GAMES, _SURVEY_STEPS, "survey")
        table.play(lambda seen: torch.zeros(COMPACT_ACTIONS, len(seen)), _SURVEY_STEPS, run.seed)
        survey = table.experience
        features = survey.inputs[survey.masks.sum(1) > 1, :COMPACT_WIDTH].numpy()
        self.mean, self.scale = features.mean(0), 1 / np.maximum(features.std(0), _LEAST_SPREAD)
        distinct = {features[:, at].tobytes(): at for at in reversed(range(COMPACT_WIDTH))}
        self.kept = np.array(sorted(at for at in distinct.values() if np.ptp(features[:, at])))

    def __call__(self, features: Tensor) -> Tensor:
        scaled = features.numpy().take(self.kept, 1)
        scaled -= self.mean[self.kept]
        scaled *= self.scale[self.kept]
        return torch.from_numpy(scaled).clamp_(-_CLIP, _CLIP)


def _move_values(outputs: Tensor) -> Tensor:
    """The critic has one output more than there are moves: a value that all of them share."""
    return outputs[:-1] + outputs[-1:]


def _log_probs(logits: Tensor, illegal: Tensor) -> Tensor:
    return logits.masked_fill(illegal, _MASKED_LOGIT).log_softmax(0)


def _fit(network: Network, inputs: Tensor, loss: Callable[[Tensor], Tensor], rate: float) -> float:
    """One step down a loss that is summed over the decisions. Returns its mean."""
    outputs, seen = network.trace(inputs)
    total = loss(outputs.requires_grad_())
    (slopes,) = torch.autograd.grad(total, outputs)
    network.descend([network.gradients(seen, slopes)], len(inputs), rate)
    return total.item() / len(inputs)


class _Learner:
    """Tensors by action and decision are (actions, N), as `Network` gives them."""

    def __init__(self, run: Run, settings: Settings) -> None:
        self.settings, self.rules = settings, run.rules
        self.count = min(settings.games, max(run.steps // (settings.rollout * _FEWEST_ROLLOUTS), 1))
        self.table, self.inputs = _table(run, self.count, settings.rollout, "deals"), _Inputs(run)
        torch.manual_seed(derive_seed(run.seed, "weights"))
        width = len(self.inputs.kept)
        options = run.device, working_type(settings.precision, run.device), True
        self.actor = Network([width, *settings.hidden, COMPACT_ACTIONS], 0.01, *options)
        sizes = [width + _PEEKS, *settings.critic_hidden, COMPACT_ACTIONS + 1]
        self.critic = Network(sizes, 0.1, *options)
        self._fingerprint = torch.randn(width)

    def loose_logits(self, features: Tensor) -> Tensor:
        return self.actor(self.inputs(features)) * (1 - self.settings.exploration)

    def update(self, progress: float, rng: np.random.Generator) -> dict[str, float]:
        settings, experience = self.settings, self.table.experience
        closed, size = np.flatnonzero(experience.closed()), experience.size
        if not len(closed):
            return {}
        features = self.inputs(experience.inputs[:size])
        inputs = torch.cat([features, experience.inputs[:size, COMPACT_WIDTH:]], 1)
        illegal, actions = ~experience.masks[:size].T.contiguous(), experience.actions[None, :size]
        # One decision for each distinct observation, and each decision's observation by number.
        _, examples, position = np.unique(features @ self._fingerprint, True, True)
        before = _log_probs(self.actor(features[examples])[:, position], illegal)
        values, returns = self._evaluate(inputs, before.exp(), actions)
        # Thinned by position alone, so the hidden cards behind each keep their odds.
        counts = np.bincount(position[closed])[position[closed]]
        chosen = closed[rng.random(len(closed)) * counts < settings.repeats]
        order = torch.from_numpy(rng.permutation(chosen if len(chosen) else closed))

        rate, start = settings.learning_rate * (1 - progress), settings.temperature_start
        temperature = start * (settings.temperature_end / start) ** progress

        def value_loss(outputs: Tensor) -> Tensor:
            predicted = _move_values(outputs).gather(0, actions[:, rows])[0]
            return nn.functional.mse_loss(predicted, returns[rows], reduction="sum")

        def policy_loss(logits: Tensor) -> Tensor:
            log_probs = _log_probs(logits, illegal[:, rows])
            pull = temperature * log_probs + settings.proximity * (log_probs - before[:, rows])
            return (log_probs.exp() * (pull - values[:, rows])).sum()

        for rows in order.tensor_split(min(settings.minibatches, len(order))):
            metrics = {
                "value_loss": _fit(self.critic, inputs.index_select(0, rows), value_loss, rate),
                "policy_loss": _fit(self.actor, features.index_select(0, rows), policy_loss, rate),
            }
        experience.forget_closed()
        return metrics

    def _evaluate(self, inputs: Tensor, policy: Tensor, actions: Tensor) -> tuple[Tensor, Tensor]:
        """Every move's value, and for the critic each decision's return, by expected SARSA(λ)."""
        experience, size = self.table.experience, len(inputs)
        values = _move_values(self.critic(inputs))
        played = values.gather(0, actions)[0]
        # The next decision counts at what the policy would make of it, whichever move was tried.
        forgone, successors = (values * policy).sum(0) - played, experience.successors[:size]
        rewards = experience.rewards[:size] + forgone[successors.clamp(0)] * (successors >= 0)
        errors = experience.advantages(played, rewards, self.settings.trace)
        chances = experience.log_probs[:size].exp().clamp(_LEAST_CHANCE)
        corrections = _OUTCOME_SHARE * errors / chances
        return values.scatter_add(0, actions, corrections[None]), played + errors

    def policy(self) -> Policy:
        (weight, bias), *rest = weights_of(self.actor.layers)
        widened = np.zeros((len(bias), COMPACT_WIDTH))
        widened[:, self.inputs.kept] = weight
        return Policy(
            [(widened, bias), *rest],
            rules=self.rules,
            deterministic=self.settings.deterministic,
            normalize=(self.inputs.mean, self.inputs.scale, _CLIP),
        )

    def save(self) -> dict[str, np.ndarray]:
        arrays = prefixed("actor", self.actor.save()) | prefixed("critic", self.critic.save())
        arrays |= prefixed("experience", save_open([self.table.experience]))
        return arrays | prefixed("games", self.table.set.save())

    def load(self, arrays: Mapping[str, np.ndarray]) -> None:
        self.actor.load(unprefixed("actor", arrays))
        self.critic.load(unprefixed("critic", arrays))
        load_open([self.table.experience], unprefixed("experience", arrays))
        self.table.load(unprefixed("games", arrays))


MMD = Algorithm("mmd", train, 6_000_000, Settings, check)
