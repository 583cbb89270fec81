"""Magnetic mirror descent (Sokota and others, 2023) by self-play, on the compact view.

Each update moves the policy towards the moves that a critic values most, while two KL terms hold
it near the policy before the update and near a magnet, the uniform policy. They damp the cycles of
plain self-play. A best response leads where self-play seldom goes, so games are played more
loosely than the policy would, and a common position counts for little more than a rare one.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

from blitz_agents import Policy
from blitz_common import derive_key, derive_seed
from blitz_env import Rules
from blitz_env.internal.engine import COMPACT_ACTIONS, COMPACT_WIDTH

from .._kernels.learning import sample_actions, trace_advantages
from .._kernels.peek import HAND_PEEK_WIDTH, PEEK_WIDTH, peek, peek_at_next_hand
from . import Algorithm
from .networks import borrowing_torch, prefixed, unprefixed, weights_of
from .run import Run
from .selfplay.experience import Experience, check_room
from .selfplay.games import SelfPlayGames
from .selfplay.learner import MASKED_LOGIT, working_type
from .selfplay.network import Network
from .settings import MAX_LAYER, make_settings, setting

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
    temperature_end: float = setting(0.017, 1e-6, 10)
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
            for turn in range(min(settings.rollout, -(-(run.steps - steps) // learner.count))):
                learner.play_one_decision(derive_key(seed, turn))
                steps += learner.count
            metrics = learner.update(progress, np.random.default_rng(seed))
            run.report(steps, learner.policy, learner.save, **metrics)
    return learner.policy()


class _Inputs:
    """The features that vary in a little random play, once each, and standardised.

    With a small pack a third of them are idle, and those that decide a move differ by hundredths.
    """

    def __init__(self, run: Run) -> None:
        seed = derive_seed(run.seed, "survey")
        games = SelfPlayGames(_SURVEY_GAMES, run.rules, run.episode, "round", seed)
        rng, seen = np.random.default_rng(seed), []
        for _ in range(_SURVEY_STEPS):
            seen.append(games.features[games.masks.sum(1) > 1])
            games.step((games.masks * (1 + rng.random(games.masks.shape))).argmax(1))
        features = np.concatenate(seen)
        self.mean, self.scale = features.mean(0), 1 / np.maximum(features.std(0), _LEAST_SPREAD)
        distinct = {features[:, at].tobytes(): at for at in reversed(range(COMPACT_WIDTH))}
        self.kept = np.array(sorted(at for at in distinct.values() if np.ptp(features[:, at])))

    def __call__(self, features: np.ndarray) -> torch.Tensor:
        scaled = (features.take(self.kept, 1) - self.mean[self.kept]) * self.scale[self.kept]
        return torch.from_numpy(scaled.clip(-_CLIP, _CLIP))


class _Learner:
    """Tensors by action and decision are (actions, N), as `Network` gives them."""

    def __init__(self, run: Run, settings: Settings) -> None:
        self.settings, self.rules, self.device = settings, run.rules, run.device
        self.count = min(settings.games, max(run.steps // (settings.rollout * _FEWEST_ROLLOUTS), 1))
        seed = derive_seed(run.seed, "deals")
        self.games = SelfPlayGames(self.count, run.rules, run.episode, "round", seed)
        self.inputs, dtype = _Inputs(run), working_type(settings.precision, run.device)
        width, peeks = len(self.inputs.kept), PEEK_WIDTH + HAND_PEEK_WIDTH
        self.experience = Experience(
            self.count, settings.rollout, run.rules.players, dtype, width, peeks
        )
        torch.manual_seed(derive_seed(run.seed, "weights"))
        options = run.device, dtype, True
        self.actor = Network([width, *settings.hidden, COMPACT_ACTIONS], 0.01, *options)
        # One output more than there are moves: a value that all of them share.
        sizes = [width + peeks, *settings.critic_hidden, COMPACT_ACTIONS + 1]
        self.critic = Network(sizes, 0.1, *options)
        self._fingerprint = torch.randn(width)

    @torch.no_grad()
    def play_one_decision(self, key: np.uint64) -> None:
        experience, games = self.experience, self.games
        rows = experience.add(games.seats)
        peeks = np.empty((self.count, PEEK_WIDTH + HAND_PEEK_WIDTH), np.float32)
        peek(games.set.games, peeks)
        peek_at_next_hand(games.set.games, peeks)
        experience.features[rows] = self.inputs(games.features)
        experience.peeks[rows], experience.masks[rows] = torch.from_numpy(peeks), games.masks
        logits = self.actor(experience.features[rows]) * (1 - self.settings.exploration)
        actions, log_probs = experience.actions[rows], experience.log_probs[rows]
        sample_actions(logits.cpu().numpy().T.copy(), games.masks, key, actions, log_probs)
        experience.credit(*games.step(actions))

    def update(self, progress: float, rng: np.random.Generator) -> dict[str, float]:
        settings, experience = self.settings, self.experience
        closed, size = experience.closed(), experience.size
        if not len(closed):
            return {}
        illegal = self._tensor(~experience.masks[:size].T)
        actions = self._tensor(experience.actions[None, :size])
        with torch.no_grad():
            examples, position, counts = self._positions()
            before = self._log_probs(experience.features[examples], illegal[:, examples])
            before = before[:, position].masked_fill(illegal, MASKED_LOGIT)
            values, returns = self._evaluate(before.exp(), actions)
        # Thinned by position alone, so the hidden cards behind each keep their odds.
        chosen = closed[rng.random(len(closed)) * counts[position[closed]] < settings.repeats]
        chosen = rng.permutation(chosen if len(chosen) else closed)

        rate, start = settings.learning_rate * (1 - progress), settings.temperature_start
        temperature = start * (settings.temperature_end / start) ** progress
        for rows in torch.from_numpy(chosen).tensor_split(min(settings.minibatches, len(chosen))):
            inputs = experience.inputs.index_select(0, rows)
            predicted = self._move_values(inputs).gather(0, actions[:, rows])[0]
            value_loss = nn.functional.mse_loss(predicted, returns[rows])
            self.critic.descend(value_loss, rate)
            log_probs = self._log_probs(inputs[:, : len(self.inputs.kept)], illegal[:, rows])
            pull = temperature * log_probs + settings.proximity * (log_probs - before[:, rows])
            policy_loss = (log_probs.exp() * (pull - values[:, rows])).sum(0).mean()
            self.actor.descend(policy_loss, rate)
        experience.forget_closed()
        return {"value_loss": value_loss.item(), "policy_loss": policy_loss.item()}

    def _positions(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """One decision for each distinct observation, each decision's number, and their counts."""
        keys = self.experience.features[: self.experience.size].float() @ self._fingerprint
        return np.unique(keys.numpy(), True, True, True)[1:]

    def _evaluate(
        self, policy: torch.Tensor, actions: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """Every move's value, and for the critic each decision's return, by expected SARSA(λ)."""
        experience, size = self.experience, self.experience.size
        values = self._move_values(experience.inputs[:size])
        played = values.gather(0, actions)[0].cpu().numpy()
        # The next decision counts at what the policy would make of it, whichever move was tried.
        forgone = (values * policy).sum(0).cpu().numpy() - played
        successors, errors = experience.successors[:size], np.empty_like(played)
        rewards = experience.rewards[:size] + forgone[successors.clip(0)] * (successors >= 0)
        trace_advantages(played, rewards, successors, self.settings.trace, errors)
        chances = np.exp(experience.log_probs[:size]).clip(_LEAST_CHANCE)
        corrections = self._tensor(_OUTCOME_SHARE * errors / chances)
        return values.scatter_add(0, actions, corrections[None]), self._tensor(played + errors)

    def _log_probs(self, features: torch.Tensor, illegal: torch.Tensor) -> torch.Tensor:
        return self.actor(features).masked_fill(illegal, MASKED_LOGIT).log_softmax(0)

    def _move_values(self, inputs: torch.Tensor) -> torch.Tensor:
        outputs = self.critic(inputs)
        return outputs[:-1] + outputs[-1:]

    def _tensor(self, array: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(array).contiguous().to(self.device)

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
        arrays |= prefixed("experience", self.experience.save())
        return arrays | prefixed("games", self.games.set.save())

    def load(self, arrays: Mapping[str, np.ndarray]) -> None:
        self.actor.load(unprefixed("actor", arrays))
        self.critic.load(unprefixed("critic", arrays))
        self.experience.load(unprefixed("experience", arrays))
        self.games.load(unprefixed("games", arrays))


MMD = Algorithm("mmd", train, 4_000_000, Settings, check)
