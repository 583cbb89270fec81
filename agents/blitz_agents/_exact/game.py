"""A round that can be solved: checked, and cut into one subgame for each first discard."""

import itertools
import threading
from collections.abc import Callable
from math import comb
from typing import TypeVar

import numpy as np

from blitz_common import InputError, check_fits, whole
from blitz_common.threads import MAX_THREADS, share_tasks, usable_cores
from blitz_env import Rules, hand_value
from blitz_env.internal import Options, blank_games, pack_cards, resolve_rules
from blitz_env.internal.engine import DECK, HALVES, HAND, SLOTS

from .._kernels.solving import play_uniformly, respond
from .._kernels.tree import NODE, SEATS, USED, WORD, Hands, Tree, grow_tree, list_states
from .._kernels.walk import Walk
from .._players.strategy import States
from .size import in_words, measure

MAX_STATES = 200_000_000  # no pack within this has more hands than 16 bits can number
ONE_ROUND = Options.of("round")
POLICY_BYTES = SLOTS * 8  # for each state
_WORKING_BYTES = 650_000_000  # by default, all the threads together stay within this

Result = TypeVar("Result")
Progress = Callable[[float], None]


def is_solvable(rules: Rules) -> bool:
    return rules.players == SEATS and _states_in_all(rules) <= MAX_STATES


def _states_in_all(rules: Rules) -> int:
    return measure(rules).states * len(pack_cards(rules.pack))


def check_solvable(rules: Rules) -> None:
    if rules.players != SEATS:
        raise InputError(f"Exact answers need players={SEATS}, not players={rules.players}")
    if not is_solvable(rules):
        raise InputError(
            f"A round with {len(pack_cards(rules.pack))} cards and max_laps={rules.max_laps} has "
            f"{in_words(_states_in_all(rules))} information states, and exact answers stop "
            f"at {MAX_STATES:,}. Use a smaller pack or fewer laps, as the games tiny, small and "
            "medium do."
        )


def _number_hands(rules: Rules) -> Hands:
    pack = pack_cards(rules.pack)
    threes = sorted(itertools.combinations(pack, HAND), key=lambda hand: hand_value(hand, rules))
    hands = [*threes, *itertools.combinations(pack, HAND + 1)]
    cards = np.array([sum(1 << card for card in hand) for hand in hands])
    # Where a card leads to no hand, the entry is never used.
    wanted, order = cards[:, None] ^ np.append(1 << np.arange(DECK), 0), cards.argsort()
    toggled = order[np.searchsorted(cards, wanted, sorter=order) % len(cards)]
    numbers: dict[tuple[int, ...], int] = {}
    subsets = [
        [
            numbers.setdefault(subset, len(numbers))
            for size in (0, 2, 1, 3)
            for subset in itertools.combinations(hand, size)
        ]
        for hand in threes
    ]
    scores = np.array([round(HALVES * hand_value(hand, rules)) for hand in threes])
    return Hands(cards, scores, toggled.astype(np.uint16), np.array(subsets, np.uint16))


class Subgame:
    """All that can follow one first discard."""

    def __init__(self, game: "SmallGame", first_discard: int) -> None:
        self.game, self.first_discard, size = game, first_discard, game.size
        tables = blank_games(size.decisions + 1, game.rules, ONE_ROUND)
        nodes, held = np.zeros(size.nodes + 1, NODE), np.zeros(size.held, np.uint16)
        self.tree = Tree(nodes, tables, held, np.zeros(1, USED))
        marks = np.zeros(len(game.hands.cards) // WORD + 1, np.int64)
        grow_tree(self.tree, game.hands, first_discard, marks)
        (used,) = self.tree.used
        self.states = States(
            np.empty((used["games"], 2), np.uint64),
            np.empty(used["games"], np.int64),
            np.empty(used["states"], np.uint16),
        )
        list_states(self.tree, first_discard, *self.states)

    def uniform_policy(self) -> np.ndarray:
        chances = np.empty((len(self.states.hands), SLOTS))
        play_uniformly(self.tree, self.game.hands, chances)
        return chances

    @np.errstate(under="ignore")
    def average(self, sums: np.ndarray) -> np.ndarray:
        """The policy with these weights, and uniform in states that it never reaches."""
        totals = sums.sum(1, keepdims=True)
        return np.divide(sums, totals, out=self.uniform_policy(), where=totals > 0)

    def walks(self, chances: np.ndarray) -> list[Walk]:
        """One for each seat."""
        hands = self.game.hands
        shape = self.game.size.depth, len(hands.cards)
        room = np.zeros(shape), np.zeros(shape), np.zeros((*shape, SLOTS)), np.full(shape, -1)
        tally = np.zeros(int(hands.subsets.max()) + 1)
        return [Walk(self.tree, hands, seat, chances, *room, tally) for seat in range(SEATS)]

    def respond(self, chances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What a best response to a policy wins in each seat, and its move in each state."""
        slots = np.full(len(chances), -1, np.int8)
        totals = [respond(walk, slots) for walk in self.walks(chances)]
        unreached = slots < 0
        slots[unreached] = chances.argmax(1)[unreached]  # any legal move will do
        return np.array(totals) / self.game.deals, slots


class _CancelledError(Exception):
    """Unwinds a thread whose work is no longer wanted."""


class SmallGame:
    def __init__(self, rules: Rules) -> None:
        self.rules = resolve_rules(rules)
        check_solvable(self.rules)
        self.pack, self.size = pack_cards(self.rules.pack), measure(self.rules)
        self.hands = _number_hands(self.rules)
        self.deals = comb(len(self.pack) - 1, HAND) * comb(len(self.pack) - 1 - HAND, HAND)

    def _threads(self, workers: int | None, bytes_a_state: int) -> int:
        size, table = self.size, blank_games(1, self.rules).nbytes
        each = size.states * bytes_a_state + size.decisions * table + size.held
        if workers is None:
            workers = min(usable_cores(), _WORKING_BYTES // each or 1)
        threads = min(whole("workers", workers, 1, MAX_THREADS), len(self.pack))
        check_fits(f"{threads} subgames of {size.states:,} information states", threads * each)
        return threads

    def map(
        self,
        work: Callable[[Subgame, Progress], Result],
        bytes_a_state: int,
        workers: int | None,
        progress: Progress | None,
    ) -> list[Result]:
        """Work on each subgame, several at once. `work` reports its share done, and often."""
        threads, done = self._threads(workers, bytes_a_state), dict.fromkeys(self.pack, 0.0)
        cancelled, one_at_a_time = threading.Event(), threading.Lock()

        def run(first_discard: int) -> Result:
            def report(share: float) -> None:
                if cancelled.is_set():
                    raise _CancelledError
                with one_at_a_time:
                    done[first_discard] = max(done[first_discard], share)
                    if progress:
                        progress(sum(done.values()) / len(done))

            report(0)
            result = work(Subgame(self, first_discard), report)
            report(1)
            return result

        return share_tasks(run, self.pack, threads, cancelled)
