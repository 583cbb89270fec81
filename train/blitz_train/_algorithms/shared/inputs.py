"""The compact view as a network learns best from it."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from blitz_agents import Policy
from blitz_common import derive_seed
from blitz_env import Rules
from blitz_env.internal import Cpu
from blitz_env.internal.engine import COMPACT_ACTIONS, COMPACT_WIDTH

from .network import Layer
from .table import Lesson, Table

_SURVEY_GAMES, _SURVEY_STEPS = 512, 32
_ROUNDING = 1e-5  # features that differ by no more are the same
_LEAST_SPREAD = 0.05  # a feature that hardly varies is not blown up
_CLIP = 10.0  # in standard deviations


class Inputs:
    """The features that vary in a little random play, once each, and standardised.

    With a small pack a third of them are idle, and those that decide a move differ by hundredths.
    """

    def __init__(self, rules: Rules, view: str, episode: str, seed: int) -> None:
        self._view, self._rules = view, rules
        lesson = Lesson(view, episode, "round", _SURVEY_STEPS, torch.float32, None, 0)
        table = Table(_SURVEY_GAMES, rules, lesson, derive_seed(seed, "survey"), Cpu())
        table.play(lambda seen: torch.zeros(COMPACT_ACTIONS, len(seen)), _SURVEY_STEPS, seed)
        survey = table.experience
        features = survey.inputs[survey.masks.sum(1) > 1].numpy()
        self.mean, self.scale = features.mean(0), 1 / np.maximum(features.std(0), _LEAST_SPREAD)
        columns = torch.from_numpy(features).T.double()
        alike = torch.cdist(columns, columns) < _ROUNDING * len(features) ** 0.5
        repeats_another = alike.tril(-1).any(1).numpy()
        self.kept = np.flatnonzero((np.ptp(features, 0) > _ROUNDING) & ~repeats_another)

    def __call__(self, features: Tensor) -> Tensor:
        scaled = features.numpy().take(self.kept, 1)
        scaled -= self.mean[self.kept]
        scaled *= self.scale[self.kept]
        return torch.from_numpy(scaled).clamp_(-_CLIP, _CLIP)

    def policy(self, layers: Sequence[Layer], deterministic: bool) -> Policy:
        """The agent whose layers read these inputs."""
        (weight, bias), *rest = layers
        widened = np.zeros((len(bias), COMPACT_WIDTH))
        widened[:, self.kept] = weight
        return Policy(
            [(widened, bias), *rest],
            view=self._view,
            rules=self._rules,
            deterministic=deterministic,
            normalize=(self.mean, self.scale, _CLIP),
        )
