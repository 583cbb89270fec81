"""A small network on the compact view, with all that a short learner needs of one."""

import copy
import functools
from collections.abc import Sequence
from typing import Self

import numpy as np
import torch
from torch import Tensor

from blitz_agents import Policy
from blitz_common import derive_seed
from blitz_env.internal.engine import COMPACT_ACTIONS

from ..run import Run
from .hardware import working_type
from .inputs import Inputs
from .network import Network, first_weights, masked_log_softmax
from .optimizer import Descent
from .saving import prefixed, unprefixed

_inputs = functools.lru_cache(1)(Inputs)  # a run's nets share one survey


def log_softmax(scores: Tensor, masks: np.ndarray) -> Tensor:
    """Over the legal moves. The others get a number so low that its exponential is 0."""
    return masked_log_softmax(scores.T, torch.from_numpy(masks).T.contiguous()).T


def of_moves(by_move: Tensor, actions: np.ndarray) -> Tensor:
    """From each row, the number for its action."""
    return by_move.gather(1, torch.from_numpy(actions)[:, None])[:, 0]


def epsilon_greedy(
    scores: np.ndarray, masks: np.ndarray, epsilon: float, rng: np.random.Generator
) -> np.ndarray:
    """It overwrites the scores of the rows that explore."""
    exploring = rng.random(len(scores)) < epsilon
    scores[exploring] = rng.random((exploring.sum(), COMPACT_ACTIONS))
    return np.where(masks, scores, -np.inf).argmax(1)


class Net:
    """A ReLU network with its optimiser. It scores each move, and values the position.

    `name` sets it apart from the run's other nets, in its random numbers and in a checkpoint. In a
    resumed run it starts as it was saved.
    """

    def __init__(self, run: Run, name: str = "net", hidden: Sequence[int] = (128, 128)) -> None:
        self.name, self._inputs = name, _inputs(run.rules, run.view, run.episode, run.seed)
        sizes = len(self._inputs.kept), *hidden, COMPACT_ACTIONS + 1
        weights = first_weights(sizes, 0.01, derive_seed(run.seed, "weights", name))
        self._network = Network(weights, run.device, working_type("auto", run.device), Descent())
        self._rng = np.random.default_rng(derive_seed(run.seed, "dice", name, run.steps_done))
        if run.checkpoint:
            self._network.load(unprefixed(name, run.checkpoint))

    def __call__(self, observations: np.ndarray) -> tuple[Tensor, Tensor]:
        """Scores (N, 7) and values (N,)."""
        features = torch.as_tensor(observations).float()
        outputs = self._network(self._inputs(features))
        return outputs[:-1].T, outputs[-1]

    def q(self, observations: np.ndarray) -> Tensor:
        """Each move's worth (N, 7): its score plus the value, a fair start for a rare move."""
        scores, values = self(observations)
        return scores + values[:, None]

    @torch.no_grad()
    def best_q(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """The worth of the best legal move, or 0 where there is none."""
        legal = np.ascontiguousarray(masks.T)
        best = np.where(legal, self.q(observations).numpy().T, -np.inf).max(0)
        return np.where(legal.any(0), best, 0)

    @torch.no_grad()
    def sample(self, observations: np.ndarray, masks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Moves by the softmax of the scores, and the logarithms of their chances."""
        log_probs = log_softmax(self(observations)[0], masks)
        noisy = log_probs.numpy() - np.log(self._rng.standard_exponential(log_probs.shape))
        actions = noisy.argmax(1)
        return actions, of_moves(log_probs, actions).numpy()

    @torch.no_grad()
    def greedy(
        self, observations: np.ndarray, masks: np.ndarray, epsilon: float = 0.0
    ) -> np.ndarray:
        """The legal moves with the best scores, or with the chance `epsilon` any legal move."""
        return epsilon_greedy(self(observations)[0].numpy(), masks, epsilon, self._rng)

    def batches(self, rows: int, size: int) -> list[np.ndarray]:
        """The numbers below `rows`, shuffled, in parts of about `size`."""
        return np.array_split(self._rng.permutation(rows), -(-rows // size)) if rows else []

    def descend(self, loss: Tensor, learning_rate: float) -> None:
        """One step of Muon, and of Adam for the biases and the last layer."""
        self._network.descend(self._network.gradient(loss), learning_rate)

    def copy(self, name: str) -> Self:
        """A net of its own, which is as this one is now."""
        twin = copy.deepcopy(self)
        twin.name = name
        return twin

    def follow(self, other: Self, share: float = 1.0) -> None:
        """Move the weights this share of the way to another net's."""
        self._network.follow(other._network, share)

    def policy(self, deterministic: bool = False) -> Policy:
        """An agent that samples by the softmax of today's scores, or plays the best move."""
        *hidden, (weight, bias) = self._network.layers()
        return self._inputs.policy([*hidden, (weight[:-1], bias[:-1])], deterministic)

    def save(self) -> dict[str, np.ndarray]:
        """Its part of a checkpoint."""
        return prefixed(self.name, self._network.save())
