"""The exact weight of each hand that a seat may hold, from the order of play.

Every card that a seat drew is in its hand or was discarded in view. So the chance of a round's
public moves is one factor for each seat, which depends only on the hand that the seat holds now.
"""

import functools
import itertools
from typing import NamedTuple

import numpy as np

from blitz_env import Rules
from blitz_env.internal import blank_games, pack_cards, put_games, take_games
from blitz_env.internal.engine import (
    DRAW,
    FIRST_DISCARD,
    HAND,
    KNOCK,
    NO_CARD,
    NOBODY,
    TAKE,
    TURNS_KEPT,
    Game,
    Games,
    Phase,
)  # fmt: skip

from ..._kernels import reading
from .model import ONE_ROUND, ROWS_AT_ONCE, Model

_NUMBERS_KEPT = 2**24  # in all the remembered tables


class Story(NamedTuple):
    """A round's public moves, and the public game before each of them."""

    actions: np.ndarray
    trail: Games

    @property
    def first_discard(self) -> int:
        return int(self.trail["top"][0])


class Weights(NamedTuple):
    """Of each hand in `all_hands`, times e to the `scale`, which keeps them from underflowing."""

    by_hand: np.ndarray
    scale: float


@functools.lru_cache(8)
def all_hands(rules: Rules) -> np.ndarray:
    """Each three cards of the pack as a set, in rising order."""
    threes = np.array(list(itertools.combinations(pack_cards(rules.pack), HAND)))
    return np.sort((1 << threes).sum(1))


def as_dealt(seen: Game, rules: Rules) -> Games:
    """The public game with which this round began, but for its first discard."""
    games, lives = blank_games(1, rules, ONE_ROUND), seen["seats"]["lives"]
    playing = np.flatnonzero(lives)
    games["seats"]["lives"], games["dealer"] = lives, seen["dealer"]
    games["turn"] = playing[np.searchsorted(playing, seen["dealer"], "right") % len(playing)]
    games["stock_size"] = len(pack_cards(rules.pack)) - HAND * len(playing) - 1
    games["knocker"], games["taken"] = NOBODY, NO_CARD
    return games


def begun_move(seen: Game) -> list[int]:
    """The draw or the take whose discard is still to come, if there is one."""
    if seen["phase"] != Phase.DISCARD:
        return []
    return [DRAW if seen["taken"] == NO_CARD else TAKE]


def stories_of(seen: Games, rules: Rules) -> list[Story]:
    """The rounds that this game's log may stand for: none, if it does not go back to the deal.

    There are several if the first discard was taken and thrown again, since no view says which of
    its taker's discards that was.
    """
    game, moves = seen[0], []
    if game["turns_logged"] != game["seats"]["turns"].sum():
        return []
    for _, move, card in game["log"][::-1][: min(game["turns_logged"], TURNS_KEPT)].tolist():
        moves += [KNOCK] if move == KNOCK else [move, FIRST_DISCARD + card]
    actions, start = np.array(moves + begun_move(game), np.int64), as_dealt(game, rules)
    starter, stories = game["seats"][start["turn"][0]], []
    faced = int(starter["passed"] | starter["known"] | starter["discarded"])
    for card in pack_cards(rules.pack):
        if faced >> card & 1 or card == game["top"]:
            start["top"] = card
            trail = take_games(start, np.zeros(len(actions) + 1, np.int64))
            if reading.replay(trail, actions, seen):
                stories.append(Story(actions, trail))
    return stories


class Reader:
    """It remembers its tables, so that a round's next move costs only that move.

    The model is not asked about the least likely hands, up to a share `neglect` of the weight. They
    count as likely to make a move as the others are on average.
    """

    def __init__(self, model: Model, neglect: float = 0) -> None:
        self.model, self._neglect, self._hands = model, neglect, all_hands(model.rules)
        self._known: dict[tuple[bytes, bytes], Weights] = {}

    def weights(self, story: Story, seat: int) -> Weights:
        weights, start = Weights(np.ones(len(self._hands)), 0.0), story.trail[:1].tobytes()
        steps = np.flatnonzero(story.trail["turn"][:-1] == seat).tolist()
        keys = [(start, story.actions[: step + 1].tobytes()) for step in steps]
        done = 0
        for index, key in enumerate(keys, 1):
            if known := self._known.get(key):
                weights, done = known, index
        for step in steps[done:]:
            weights = self._after(weights, story, step)
        if len(self._known) * (len(self._hands) + len(start)) > _NUMBERS_KEPT:
            self._known.clear()
        self._known.update(dict.fromkeys(keys[-1:], weights))
        return weights

    def _after(self, before: Weights, story: Story, step: int) -> Weights:
        table, action = story.trail[step : step + 1], int(story.actions[step])
        held, weights = self._hands, before.by_hand.copy()
        if action < FIRST_DISCARD:
            reading.keep_possible(held, weights, table, int(table["turn"][0]))
            slots = np.full(len(held), action)
        else:
            card = action - FIRST_DISCARD
            reading.widen(held, before.by_hand, table, card, weights)
            held, slots = held | 1 << card, np.bitwise_count(held & (1 << card) - 1)
        rising = np.sort(weights)
        least = rising[np.searchsorted(rising.cumsum(), self._neglect * weights.sum())]
        asked = np.flatnonzero((weights >= least) & (weights > 0))
        chances = self._chances(table, held[asked], story.first_discard)
        made = chances[np.arange(len(asked)), slots[asked]]
        likelihoods = np.full(len(held), made @ weights[asked] / (weights.sum() or 1.0))
        likelihoods[asked] = made
        weights *= likelihoods + self.model.slip
        most = weights.max() or 1.0
        return Weights(weights / most, before.scale + np.log(most))

    def _chances(self, table: Games, hands: np.ndarray, first: int) -> np.ndarray:
        """Of each move, for the seat to act in a public game with each of these hands."""
        games = self.model.new_games(int(np.clip(len(hands), 1, ROWS_AT_ONCE)))
        chances = np.empty((len(hands), HAND + 1))
        with games.laying_out() as records:
            put_games(records, slice(None), table)
            for start in range(0, len(hands), ROWS_AT_ONCE):
                part = slice(start, start + ROWS_AT_ONCE)
                rows = games.rows[: len(hands[part])]
                records["seats"]["hand"][: len(rows), table["turn"][0]] = hands[part]
                chances[part] = self.model.chances(games, rows, np.full(len(rows), first))
        return chances
