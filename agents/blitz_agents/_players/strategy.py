"""Agents that look their moves up: a small game's best responses and its solution."""

import dataclasses
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from blitz_common import InputError, PathLike, one_of
from blitz_common.tensors import read_tensors, write_tensors
from blitz_env import Rules
from blitz_env.internal import HISTORY, scratch_games
from blitz_env.internal.engine import DECK, FIRST_DISCARD, NO_CARD, SLOTS, Phase

from .._kernels.keys import find_keys
from .agent import Player
from .game import check_same_round

STRATEGY, SOLUTION = "strategy", "solution"  # the kinds of file
_VERSION = 1
_FIGURES = ("game_value", "exploitability", "iterations")


class States(NamedTuple):
    """Information states, decision by decision."""

    keys: np.ndarray  # (decisions, 2): by the cards view, and by the whole history
    counts: np.ndarray  # (decisions,): how many states each has
    hands: np.ndarray  # (states,): the number of each one's hand, rising within a decision


class Tabulation(NamedTuple):
    cards: np.ndarray  # (H,): the set of cards behind each hand's number
    keys: np.ndarray  # (decisions,)
    counts: np.ndarray
    hands: np.ndarray
    weights: np.ndarray  # (states, 4): of draw, take and knock, or of the discards from the lowest
    by_history: np.ndarray  # one flag: the keys are those of the whole history

    @classmethod
    def of(cls, cards: np.ndarray, parts: Sequence[States], weights: np.ndarray) -> "Tabulation":
        """By the cards view if that tells all decisions apart, as in the named games."""
        keys, counts, hands = map(np.concatenate, zip(*parts, strict=True))
        by_history = len(np.unique(keys[:, 0])) < len(keys)
        return cls(cards, keys[:, int(by_history)], counts, hands, weights, np.array(by_history))


class _Index:
    """Finds numbers in an array."""

    def __init__(self, values: np.ndarray) -> None:
        self._order = values.argsort()
        self._sorted = values[self._order]

    def __call__(self, wanted: np.ndarray) -> np.ndarray:
        return self._order[_places(self._sorted, wanted)]


def _places(ordered: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    places = np.searchsorted(ordered, wanted) % len(ordered)
    if (ordered[places] != wanted).any():
        raise InputError("An observation is no position of the game that this strategy is for")
    return places


class Strategy(Player):
    """A chance for each move in each information state of one round. It ignores the tokens.

    Where the `cards` view is not enough, it observes `history` and remembers the first discard.
    """

    rules: Rules
    suffix = ".safetensors"

    def __init__(
        self, rules: Rules, table: Tabulation, seed: int, deterministic: bool = False
    ) -> None:
        self.deterministic = one_of("deterministic", deterministic, (True, False))
        self.rules, self.in_force, self._table = rules, rules, table
        if table.by_history:
            self.reads, self.observes = HISTORY, HISTORY.name
            self.remembers, self.initial_state = True, np.array(NO_CARD).copy
        self._find_decision, self._find_hand = _Index(table.keys), _Index(table.cards)
        self._states = np.repeat(np.arange(len(table.keys)) * len(table.cards), table.counts)
        self._states += table.hands
        self.reseed(seed)

    def _follow(self, rules: Rules) -> None:
        check_same_round(self.name, self.rules, rules)

    @property
    def can_be_read(self) -> bool:
        return True  # all that it remembers is the first discard

    def memory_in_round(self, first_discards: np.ndarray) -> np.ndarray | None:
        return first_discards if self.remembers else None

    def weigh(self, observations: np.ndarray, masks: np.ndarray, state: Any) -> tuple[Any, Any]:
        table, games = self._table, scratch_games(observations, len(masks), self.rules)
        assert self.reads.read
        self.reads.read(observations, games)
        first_discards = np.full(len(masks), NO_CARD if state is None else state, np.int64)
        keys = np.empty((len(masks), 2), np.uint64)
        find_keys(games, first_discards, keys)

        chances = masks.astype(np.float64)  # which is right for a forced move, and for none
        rows = np.flatnonzero((games["phase"] != Phase.OVER) & masks.any(1))
        hands = games["seats"]["hand"][rows, 0]
        decisions = self._find_decision(keys[rows, int(table.by_history)])
        states = _places(self._states, decisions * len(table.cards) + self._find_hand(hands))
        actions = _slot_actions(hands, games["phase"][rows] == Phase.DISCARD)
        weights = table.weights[states].astype(np.float64)
        if weights[~masks[rows[:, None], actions]].any():
            raise InputError("An observation and its mask are no position under these rules")
        chances[rows[:, None], actions] = weights / weights.sum(1, keepdims=True)
        return chances, first_discards

    def save(self, path: PathLike) -> None:
        rules = json.dumps(dataclasses.asdict(self.rules))
        write_tensors(path, self._table._asdict(), **self._header(), version=_VERSION, rules=rules)

    def _header(self) -> dict[str, Any]:
        return {"format": f"blitz-{STRATEGY}", "deterministic": json.dumps(self.deterministic)}


def _slot_actions(hands: np.ndarray, discarding: np.ndarray) -> np.ndarray:
    actions = np.tile(np.arange(SLOTS), (len(hands), 1))
    _, cards = np.nonzero(hands[discarding, None] >> np.arange(DECK) & 1)
    actions[discarding] = FIRST_DISCARD + cards.reshape(-1, SLOTS)
    return actions


class Solution(Strategy):
    """An equilibrium of one round, to within its `exploitability`. It samples its moves.

    `game_value` is what the seat that starts wins a round, to within the same.
    """

    def __init__(
        self,
        rules: Rules,
        table: Tabulation,
        seed: int,
        *,
        game_value: float,
        exploitability: float,
        iterations: int,
    ) -> None:
        super().__init__(rules, table, seed)
        self.game_value, self.exploitability = game_value, exploitability
        self.iterations, self.information_states = iterations, len(table.hands)
        self.name = "solution"

    def _header(self) -> dict[str, Any]:
        figures = json.dumps({name: getattr(self, name) for name in _FIGURES})
        return {"format": f"blitz-{SOLUTION}", "figures": figures}


def read_strategy(path: Path, kind: str, seed: int) -> Strategy:
    arrays, metadata = read_tensors(path, kind, _VERSION)
    try:
        table, rules = Tabulation(**arrays), Rules.from_dict(json.loads(metadata["rules"]))
        _check_table(table)
        if kind == SOLUTION:
            return Solution(rules, table, seed, **json.loads(metadata["figures"]))
        return Strategy(rules, table, seed, deterministic=json.loads(metadata["deterministic"]))
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is a damaged {kind} file ({error!r})") from None


def _check_table(table: Tabulation) -> None:
    states = int(table.counts.sum())
    if not states or (table.hands.shape, table.weights.shape) != ((states,), (states, SLOTS)):
        raise ValueError("its arrays differ in length")
    totals = table.weights.sum(1)
    if not (table.weights.min() >= 0 and totals.min() > 0 and np.isfinite(totals.max())):
        raise ValueError("its weights are no probabilities")
