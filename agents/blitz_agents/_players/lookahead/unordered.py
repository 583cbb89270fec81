"""The weight of each hand that a seat may hold, sampled when the order of play is not known."""

import numpy as np

from blitz_common import derive_key, derive_seed
from blitz_env.internal import put_games, take_games
from blitz_env.internal.engine import CARD_POINTS, DECK, HAND, RANKS, SUITS, Games, Phase

from ..._kernels import reading, retelling
from .model import Model
from .ordered import all_hands, as_dealt

_TELLINGS, _FEWEST_TELLINGS = 16_384, 2048  # for all the opponents together, and for each
# The shares of a sampled hand's weight that go to hands in which the same cards score, to those of
# the same total in the same suit, and to those of the same total. They were fitted by log score.
_TO_ALIKE = 0.3, 0.4, 0.1
_TO_NEAR = 0.02  # and to those that differ from it in one card


def sampled_weights(model: Model, seen: Games, seat: int, seed: int) -> np.ndarray:
    """A particle filter over tellings of the round, which follows this one seat's cards."""
    game, hands = seen[0], all_hands(model.rules)
    begun = game["phase"] == Phase.DISCARD and game["turn"] == seat
    decisions = 2 * int(game["seats"]["turns"][seat]) - int(game["knocker"] == seat) + begun
    if not decisions:
        return np.ones(len(hands))
    opponents = int(np.count_nonzero(game["seats"]["lives"])) - 1
    count = max(_TELLINGS // opponents, _FEWEST_TELLINGS)
    games, firsts, weights = model.new_games(count), np.empty(count, np.int64), np.empty(count)
    rng = np.random.default_rng(derive_seed(seed, "resampling", seat))
    with games.laying_out() as records:
        put_games(records, slice(None), as_dealt(game, model.rules))
        retelling.deal_subject(records, seen, seat, firsts, weights, derive_key(seed, "deal", seat))
        for step in range(decisions):
            keys = [derive_key(seed, who, seat, step) for who in ("others", "subject")]
            retelling.play_others(records, seen, seat, firsts, weights, keys[0])
            if not weights.any():
                break
            shares = (games.rows + rng.random()) / count * weights.sum()
            kept = np.searchsorted(weights.cumsum(), shares).clip(0, np.flatnonzero(weights)[-1])
            put_games(records, slice(None), take_games(records, kept))
            firsts = firsts[kept]
            chances = model.chances(games, games.rows, firsts) + model.slip
            retelling.play_subject(records, seen, chances, firsts, weights, keys[1])
    if not weights.any():  # a described position that play does not reach
        return np.ones(len(hands))
    held = np.searchsorted(hands, records["seats"]["hand"][weights > 0, seat])
    reading.keep_possible(hands, possible := np.ones(len(hands)), seen, seat)
    return _blurred(np.bincount(held, weights[weights > 0], len(hands)), hands, possible)


def cards_of(hands: np.ndarray) -> np.ndarray:
    """Sets of three cards as (N, 3) card numbers."""
    return np.nonzero(hands[:, None] >> np.arange(DECK) & 1)[1].reshape(-1, HAND)


def _blurred(weights: np.ndarray, hands: np.ndarray, possible: np.ndarray) -> np.ndarray:
    """Samples miss most hands, and at a crowded table few of those that they hit fit together."""
    cards, weights = cards_of(hands), weights / weights.sum()
    suits = cards // RANKS
    totals = ((suits[:, :, None] == suits[:, None]) * CARD_POINTS[cards][:, None]).sum(2)
    scoring = (1 << cards).sum(1, where=totals == totals.max(1, keepdims=True))
    total, suit = totals.max(1), suits[np.arange(len(hands)), totals.argmax(1)]
    spread = np.zeros_like(weights)
    for share, likeness in zip(_TO_ALIKE, (scoring, total * SUITS + suit, total), strict=True):
        _, kinds = np.unique(likeness, return_inverse=True)
        spread += (
            share * (np.bincount(kinds, weights) / np.bincount(kinds, possible).clip(1))[kinds]
        )
    low, middle, high = cards.T
    pairs = np.stack([low * DECK + middle, low * DECK + high, middle * DECK + high])
    near = np.bincount(pairs.ravel(), np.tile(weights, len(pairs)))[pairs].sum(0) * possible
    spread += _TO_NEAR * near / (near.sum() or 1)
    return (1 - sum(_TO_ALIKE) - _TO_NEAR) * weights + spread
