"""Whole games that agree with one observation."""

from typing import Any

import numpy as np

from ._batch import BatchEnv
from ._engine import kernels
from ._games import put_games
from ._position import Position, describe, split_observation
from ._rules import Rules
from ._seeds import checked_seed, derive_key
from ._views import read_games


def sample_games(
    observation: Any,
    count: int,
    *,
    rules: Rules | None = None,
    seed: int | None = None,
    **options: Any,
) -> BatchEnv:
    """`count` games in which seat 0 has this observation. Play on from `batch.current()`.

    `observation` is a `cards` array, a PettingZoo dict or a `Position`. Hidden cards are placed
    uniformly, given that no opponent holds 31 and that a reshuffled stock has only cards that went
    into it. `options` are `BatchEnv`'s, and fields of `Rules`.
    """
    if options.get("record") is not None:
        raise ValueError("Sampled games start in mid-round, so they cannot be recorded")
    given = isinstance(observation, Position)
    position = observation if given else describe(observation)
    if position.phase == "over":
        raise ValueError("The episode is over, so there is no game to sample")
    if not position.hand:
        raise ValueError("The observation is from a seat that is out, which has no game to play on")
    if rules is None:
        options.setdefault("players", position.players)
    seed = checked_seed(seed)
    batch = BatchEnv(count, rules=rules, seed=seed, **options)
    checked = position.observe(batch.rules)
    mask = None if given else split_observation(observation)[1]
    if mask is not None and not np.array_equal(mask, checked["action_mask"]):
        raise ValueError("The action mask does not fit these rules. Pass the game's own as rules=.")

    games = batch._set.games
    template = read_games(checked["observation"][None], batch.rules)
    template["rules"] = games["rules"][0]
    put_games(games, slice(None), template)
    if not kernels.place_hidden(games, derive_key(seed, "samples")):
        raise ValueError("The hidden cards cannot be placed without giving an opponent 31")
    batch._set.started = True
    return batch
