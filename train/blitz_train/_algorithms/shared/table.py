"""Games at one table size, and the experience that they give.

Either all seats learn, or seat 0 learns against a frozen opponent. Tables share nothing, so several
can play at the same time.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from blitz_agents.internal import MatchOdds
from blitz_common import derive_key
from blitz_env import Rules
from blitz_env.internal import COMPACT, Device, GameSet, Options
from blitz_env.internal.engine import COMPACT_WIDTH, NOBODY, RowKernel, credit_decisions

from ..._kernels.choosing import sample_actions
from ..._kernels.luck import write_luck
from ..._kernels.paying import drop_dealt_rewards, note_odds, pay_by_odds
from .experience import Experience
from .opponents import Opponent

_LEARNER = 0


@dataclass(frozen=True)
class Lesson:
    """What a learner wants of its tables."""

    view: str
    episode: str
    reward: str
    rollout: int
    dtype: torch.dtype  # in which inputs are kept
    peek: RowKernel | None  # writes what the critic sees of the hidden cards
    peek_width: int
    measures_luck: bool = False  # or else it stays zero


class Table:
    def __init__(
        self,
        count: int,
        rules: Rules,
        lesson: Lesson,
        seed: int,
        device: Device,
        opponent: Opponent | None = None,
    ) -> None:
        # A single round has no match to win.
        self._reward = "round" if lesson.episode == "round" else lesson.reward
        paid = "round" if self._reward == "round" else "match"
        options = Options.of(lesson.episode, paid, view=lesson.view)
        self.set = GameSet(count, rules, options, device=device)
        self.opponent, self._device, self._peek = opponent, device, lesson.peek
        self._measures_luck = lesson.measures_luck
        seats, width = 1 if opponent else rules.players, COMPACT_WIDTH + lesson.peek_width
        self.experience = Experience(count, seats, lesson.rollout, width, lesson.dtype, device)
        self._peeks = torch.zeros(count, lesson.peek_width, device=device.name)
        lives = device.empty((count, rules.players), np.int64)
        odds, self._odds_before = (device.empty((*lives.shape, 2), np.float64) for _ in range(2))
        self._odds = device.put(MatchOdds(rules.tokens).lasting), lives, odds
        self.set.start(seed)
        self._look()

    def load(self, arrays: Mapping[str, np.ndarray]) -> None:
        self.set.load(arrays)
        self._look()

    def _look(self) -> None:
        self._step = self.set.current()  # from here on it is rewritten in place
        self._device.run(note_odds, len(self.set.rows), self.set.games, *self._odds)

    @torch.no_grad()
    def play(self, actor: Callable[[Tensor], Tensor], decisions: int, seed: int) -> None:
        """Make so many decisions in every game. `actor` gives logits (actions, N) for features."""
        experience, games, step = self.experience, self.set, self._step
        features, masks = torch.as_tensor(step.observation), torch.as_tensor(step.action_mask)
        if self.opponent:
            self.opponent.reseed(seed)
        self._let_opponents_play()
        for turn in range(decisions):
            rows = experience.add(step.seat)
            if self._peek:
                self._device.run(self._peek, experience.games, games.games, self._peeks)
            inputs, actions = experience.inputs[rows], experience.actions[rows]
            seen = inputs[:, :COMPACT_WIDTH].copy_(features)
            inputs[:, COMPACT_WIDTH:], experience.masks[rows] = self._peeks, masks
            drawn = derive_key(seed, turn), actions, experience.log_probs[rows]
            self._device.run(sample_actions, experience.games, actor(seen), masks, *drawn)
            cards = games.card_actions(games.rows, actions, COMPACT)
            if self._measures_luck:
                self._device.run(write_luck, len(cards), games.games, cards, experience.luck[rows])
            self._move(games.rows, cards)
            self._let_opponents_play()

    def _let_opponents_play(self) -> None:
        while self.opponent and len(rows := self._opponents_to_act()):
            self._move(rows, self.opponent.moves(self.set, rows, self._step))

    def _opponents_to_act(self) -> Tensor:
        return (torch.as_tensor(self._step.seat) != _LEARNER).nonzero()[:, 0].contiguous()

    def _move(self, rows: Tensor | np.ndarray, actions: Tensor | np.ndarray) -> None:
        step, experience, run = self._step, self.experience, self._device.run
        self.set.advance(rows, actions, step, _LEARNER if self.opponent else NOBODY)
        outcome = len(rows), rows, step.round_over, step.done, step.rewards
        if self._reward == "odds":
            run(pay_by_odds, *outcome, self.set.games, *self._odds, self._odds_before)
        links = experience.latest, experience.rewards, experience.successors
        run(credit_decisions, *outcome, step.terminated, self._reward == "match", *links)
        run(
            drop_dealt_rewards,
            len(rows),
            rows,
            step.done,
            self.set.games,
            step.rewards,
            step.terminated,
        )
