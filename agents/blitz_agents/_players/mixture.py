"""A population as one agent."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from blitz_common import InputError, PathLike, checked_seed, derive_small_seed, reworded
from blitz_env import Rules
from blitz_env.internal import CARDS, HISTORY, View, players_of

from . import mixture_file
from .agent import Agent, Player
from .load import load
from .own_game import rules_for

MAX_MEMBERS = 1024
_NAMED = 3  # more members than these are only counted in its name
_UNDRAWN = -1


class Mixture(Player):
    """In each seat, one member is drawn by `weights` and plays the whole match.

    Members are whatever `load` takes, and a mixture among them stands for its own members. Without
    `rules`, its game is the one that they were made for.

    Its memory is the number of the member that was drawn, and then the bytes of that one's memory.
    """

    deterministic, states_chances, remembers = False, False, True
    suffix = ".safetensors"

    def __init__(
        self,
        members: Sequence[Any],
        weights: ArrayLike | None = None,
        *,
        rules: Rules | None = None,
        seed: int | None = 0,
    ) -> None:
        if not isinstance(members, list | tuple) or not members:
            raise InputError(f"A mixture needs a list of one or more agents, not {members!r}")
        given = zip(_as_chances(weights, len(members)), members, strict=True)
        parts = [
            (share * chance, part)
            for share, each in given
            for chance, part in load(each, rules).parts
        ]
        if len(parts) > MAX_MEMBERS:
            raise InputError(f"A mixture has at most {MAX_MEMBERS:,} members, not {len(parts):,}")
        self.weights = np.array([chance for chance, _ in parts])
        self.members = players = [part for _, part in parts]
        names = " and ".join(each.name for each in players)
        self.name = f"mixture of {names if len(players) <= _NAMED else len(players)}"
        if rules or any(each.rules for each in players):
            self.rules = rules_for(players, rules)
        told = (each.in_force for each in players if each.in_force != Player.in_force)
        self._follow(self.rules or next(told, Player.in_force))
        self.reads = _view_for(players)
        self.observes = Agent.observes if self.reads.from_cards else self.reads.name
        self.masked = all(each.masked for each in players)
        self.thinks = any(each.thinks for _, each in self.parts)
        self.concurrent = all(each.concurrent for each in players)
        self.digests = {name: value for each in players for name, value in each.digests.items()}
        self._examples = {
            at: each.new_states(1) for at, each in enumerate(players) if each.remembers
        }
        size = max((each.nbytes for each in self._examples.values()), default=0)
        self.initial_state = np.full(1 + -(-size // 8), _UNDRAWN, np.int64).copy
        self.reseed(checked_seed(seed))

    @property
    def parts(self) -> list[tuple[float, Player]]:
        pairs = zip(self.weights.tolist(), self.members, strict=True)
        return [(weight, member) for weight, member in pairs if weight]

    def _follow(self, rules: Rules) -> None:
        self.members, self.in_force = [each.for_rules(rules) for each in self.members], rules

    def reseed(self, seed: int) -> None:
        super().reseed(seed)
        self.members = [
            each.seeded(derive_small_seed(seed, "member", index))
            for index, each in enumerate(self.members)
        ]

    def memory_in_round(self, first_discards: np.ndarray) -> np.ndarray | None:
        raise InputError(
            f"{self.name} is a mixture, so its moves depend on which member it drew for the match. "
            "Beliefs and looking ahead need one policy: give one of its members. To find its "
            "weakness, use exploitability on a small game, or else train a probe."
        )

    def choose(self, observations: np.ndarray, masks: np.ndarray, state: Any) -> tuple[Any, Any]:
        state, actions = np.array(state, order="C"), np.empty(len(masks), np.int64)
        drawn, memories = state[:, 0], state.view(np.uint8)[:, state.itemsize :]
        new = drawn == _UNDRAWN
        drawn[new] = self._rng.choice(len(self.members), np.count_nonzero(new), p=self.weights)
        for index in np.unique(drawn).tolist():
            member, rows = self.members[index], np.flatnonzero(drawn == index)
            if not member.remembers:
                actions[rows], _ = self._ask(member, observations[rows], masks[rows], None)
                continue
            example, fresh = self._examples[index], new[rows]
            kept = memories[rows, : example.nbytes]
            memory = kept.view(example.dtype).reshape(len(rows), *example.shape[1:])
            if fresh.any():
                memory[fresh] = member.new_states(np.count_nonzero(fresh))
            actions[rows], memory[:] = self._ask(member, observations[rows], masks[rows], memory)
            memories[rows, : example.nbytes] = kept
        return actions, state

    def _given(self, state: Any) -> np.ndarray | None:
        given = np.asarray(super()._given(state))
        fits = given.shape[1:] == self.initial_state().shape and given.dtype == np.int64
        if not (fits and ((given[:, 0] >= _UNDRAWN) & (given[:, 0] < len(self.members))).all()):
            raise InputError(f"{self.name} needs a state a row: initial_state(), or what act gave")
        return given

    def _ask(
        self, member: Player, observations: np.ndarray, masks: np.ndarray, memory: Any
    ) -> tuple[Any, Any]:
        if member.reads == self.reads:
            return member.choose(observations, masks, memory)
        # Any other view is made from the cards view, with which the history view begins.
        cards = observations[:, : CARDS.width(players_of(observations.shape[1], self.reads))]
        answer = member.act(cards, masks, memory)
        return answer if member.remembers else (answer, None)

    def save(self, path: PathLike) -> None:
        mixture_file.write(self, path)


def read_mixture(path: Path, seed: int) -> Mixture:
    arguments = mixture_file.read(path)
    with reworded(f"{path} is a damaged mixture file: "):
        return Mixture(**arguments, seed=seed)


def _as_chances(weights: ArrayLike | None, count: int) -> np.ndarray:
    try:
        given = np.ones(count) if weights is None else np.array(weights, np.float64)
    except (TypeError, ValueError):
        given = np.empty(0)
    if given.shape != (count,) or not (given.min() >= 0 and 0 < given.sum() < np.inf):
        raise InputError(
            f"weights must be {count} finite numbers, one a member, none below 0 and not all 0, "
            f"not {weights!r}"
        )
    return given / given.sum()


def _view_for(members: Sequence[Player]) -> View:
    """The one that they all read, or else one from which each of theirs can be made."""
    views = {each.reads for each in members}
    return views.pop() if len(views) == 1 else HISTORY if HISTORY in views else CARDS
