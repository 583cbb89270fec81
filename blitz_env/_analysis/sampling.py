"""Whole games that agree with one observation."""

from typing import Any

import numpy as np

from blitz_common import InputError, checked_seed

from .._adapters.batch import BatchEnv
from .._spec.rules import Rules, resolve_rules
from .position import Position, describe, split_observation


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
        raise InputError("Sampled games start in mid-round, so they cannot be recorded")
    if isinstance(observation, Position):
        position = observation
    else:
        pack = options.get("pack", resolve_rules(rules).pack)
        position = describe(observation, Rules(pack=pack))
    if position.phase == "over":
        raise InputError("The episode is over, so there is no game to sample")
    if not position.hand:
        raise InputError("The observation is from a seat that is out, which has no game to play on")
    if rules is None:
        options.setdefault("players", position.players)
        options.setdefault("pack", position.pack)
    seed = checked_seed(seed)
    batch = BatchEnv(count, rules=rules, seed=seed, **options)
    checked = position.observe(batch.rules)
    row, mask, view = split_observation(checked if observation is position else observation)
    if mask is not None and not np.array_equal(mask, checked["action_mask"]):
        raise InputError("The action mask does not fit these rules. Pass the game's own as rules=.")
    batch._set.sample(row, view, seed)
    return batch
