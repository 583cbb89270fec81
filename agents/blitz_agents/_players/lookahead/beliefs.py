"""What one seat should believe about the others' cards."""

from typing import Any

import numpy as np

import blitz_env
from blitz_common import InputError, checked_seed, derive_key, derive_small_seed, whole
from blitz_env import BatchEnv, Position, Rules
from blitz_env.internal import HISTORY, blank_games, games_of, players_of, split_observation
from blitz_env.internal.engine import NO_CARD, TAKE, Games, Phase

from ..._kernels import reading, worlds
from ..load import load
from ..own_game import rules_for
from .model import ONE_ROUND, Model
from .ordered import Reader, Story, all_hands, begun_move, stories_of
from .unordered import cards_of, sampled_weights

_LEAST = 1e-150  # of a possible hand's weight, beside the likeliest's
_NEGLIGIBLE = 1e-12  # a chance that `hands` leaves out
_SAMPLES = 2048  # behind `hands`, where there are several opponents


def beliefs(
    observation: Any, agent: Any = "champion", *, rules: Rules | None = None, seed: int | None = 0
) -> "Belief":
    """The distribution of the hidden hands, if the other seats play like `agent`.

    `observation` is one `history` or `cards` observation, or a `Position`. Without `rules`, the
    house rules are the agent's own. `seed` matters only where the belief is not `exact`.
    """
    (rules, seen), seed = situation(observation, agent, rules), checked_seed(seed)
    model = Model(load(agent, rules, derive_small_seed(seed, "model")), rules)
    return Belief(seen, Reader(model), seed)


def situation(observation: Any, agent: Any, rules: Rules | None) -> tuple[Rules, np.ndarray]:
    """The game that a user's observation is from, and that observation in the `history` view."""
    if rules is None and isinstance(observation, Position):
        pack: dict[str, Any] = {"pack": observation.pack} if observation.pack else {}
        rules = rules_for([agent], players=observation.players, **pack)
    rules = rules or rules_for([agent], players=players_of(len(split_observation(observation)[0])))
    games = games_of(blitz_env.sample_games(observation, 1, rules=rules, seed=0))
    return games.rules, games.observe(games.rows, games.rows, HISTORY)[0][0]


class Belief:
    """Seats count clockwise from the observer, which is 0.

    It is `exact` if one opponent is in, the observation has the whole round's order of play, and
    the agent does not sample without stating its probabilities.
    """

    def __init__(self, observation: np.ndarray, reader: Reader, seed: int) -> None:
        self.rules, self._observation, self._seed = reader.model.rules, observation, seed
        self._hands = all_hands(self.rules)
        seen = blank_games(1, self.rules, ONE_ROUND)
        assert HISTORY.read
        HISTORY.read(observation[None].copy(), seen)
        if not worlds.is_playable(seen):
            raise InputError("The observation is no position under these rules")
        self._seen, self._begun = _between_turns(seen)
        self.lives = seen["seats"]["lives"][0, : self.rules.players]
        self._others = np.flatnonzero(self.lives)[1:].tolist()
        self._weights = np.zeros((self.rules.players, len(self._hands)))
        self.first_discard = NO_CARD
        if stories := stories_of(seen, self.rules):
            self._read(stories, reader)
        for seat in () if stories else self._others:
            weights = sampled_weights(reader.model, seen, seat, seed)
            self._weights[seat] = self._possible(weights, seat)
        self._sums = self._weights.cumsum(1)
        self.exact = bool(stories) and len(self._others) == 1 and reader.model.is_exact

    def _read(self, stories: list[Story], reader: Reader) -> None:
        """Each story counts by how likely it makes every seat's play."""
        tables, logs = np.zeros((len(stories), *self._weights.shape)), np.zeros(len(stories))
        for index, story in enumerate(stories):
            for seat in self._others:
                weights, scale = reader.weights(story, seat)
                tables[index, seat] = self._possible(weights, seat)
                logs[index] += scale + np.log(total := tables[index, seat].sum())
                tables[index, seat] /= total
            if len(stories) > 1:
                weights, scale = reader.weights(story, 0)
                own = self._hands & ~self._seen["seats"]["hand"][0, 0] == 0
                logs[index] += scale + np.log(weights[own].sum() + _LEAST)
        self._weights = np.tensordot(np.exp(logs - logs.max()), tables, 1)
        self.first_discard = stories[logs.argmax()].first_discard

    def _possible(self, weights: np.ndarray, seat: int) -> np.ndarray:
        weights = np.maximum(weights, _LEAST)
        reading.keep_possible(self._hands, weights, self._seen, seat)
        if len(self._others) == 1:
            undrawable = worlds.held_unseen(self._seen)
            weights[self._hands & undrawable != undrawable] = 0
        if not weights.any():
            raise InputError("The hidden cards cannot be placed without giving an opponent 31")
        return weights

    def hands(self, seat: int) -> tuple[np.ndarray, np.ndarray]:
        """A seat's possible hands, as (K, 3) card numbers, and their chances, likeliest first.

        For a seat in the middle of its turn, these are the cards with which it began the turn.
        """
        if whole("seat", seat, 1, self.rules.players - 1) not in self._others:
            raise InputError(f"Seat {seat} is out, so it has no hand")
        weights = self._marginal(seat)
        order = np.argsort(-weights, kind="stable")
        order = order[weights[order] > _NEGLIGIBLE * weights.sum()]
        return cards_of(self._hands[order]), weights[order] / weights[order].sum()

    def _marginal(self, seat: int) -> np.ndarray:
        """The seat's exact chances given the others' hands, on average over samples of those."""
        games = blank_games(_SAMPLES if len(self._others) > 1 else 1, self.rules, ONE_ROUND)
        self._deal(games, self._seed, begun=-1)
        chances = np.zeros(len(self._hands))
        worlds.add_chances_given_others(games, seat, self._hands, self._weights[seat], chances)
        return chances

    def sample_games(self, count: int, *, seed: int | None = None, **options: Any) -> BatchEnv:
        """As `blitz_env.sample_games`, with the hidden hands drawn from this belief."""
        if "rules" in options:
            raise InputError("A belief's games have its own rules. Pass rules to beliefs.")
        seed = checked_seed(seed)
        batch = blitz_env.sample_games(
            self._observation, count, rules=self.rules, seed=seed, **options
        )
        with games_of(batch).laying_out() as games:
            self.deal(games, seed)
        return batch

    def deal(self, games: Games, seed: int) -> None:
        """Fill the engine's records, which keep their own rules and options."""
        self._deal(games, seed, self._begun)

    def _deal(self, games: Games, seed: int, begun: int) -> None:
        seen, key = self._seen.copy(), derive_key(seed, "worlds")
        seen["rules"] = games["rules"][0]
        if not worlds.deal_worlds(games, seen, begun, self._hands, self._weights, self._sums, key):
            raise InputError("The hidden cards cannot be placed without giving an opponent 31")


def _between_turns(seen: Games) -> tuple[Games, int]:
    """The game with three cards in every other hand, and the move that this undoes, or -1."""
    games, seat = seen.copy(), seen["turn"][0]
    if not seat or seen["phase"][0] != Phase.DISCARD:
        return games, -1
    (move,), taken = begun_move(seen[0]), int(seen["taken"][0])
    games["phase"], games["taken"] = Phase.CHOOSE, NO_CARD
    if move == TAKE:
        games["top"] = taken
        for cards in ("hand", "known"):
            games["seats"][cards][0, seat] &= ~(1 << taken)
    else:
        games["stock_size"] += 1
    return games, move
