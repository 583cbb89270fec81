"""Observations, masks and actions as users hand them in: checked, and converted between views."""

import functools
import operator
import warnings
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from blitz_common import IllegalActionError, InputError

from .._engine.cards import HAND
from .._engine.screening import ALL_FINE, first_impossible, first_misfit
from .._engine.state import ACTIONS, NO_ACTION
from .._engine.suit_order import COMPACT_ACTIONS, list_card_actions
from .options import Options, blank_games
from .rules import Rules, resolve_rules
from .views import CARDS, COMPACT, View, view_of_width

_STANDARD, _ONE_ROUND = Rules(), Options.of("round")


def players_of(width: int, view: View = CARDS) -> int:
    """The table size, from the width of this view or of one that starts with it."""
    found, players = view_of_width(width)
    if not found or found.fields[: len(view.fields)] != view.fields:
        hint = f" This is the {found.name!r} view." if found else ""
        raise InputError(
            f"Expected the {view.name!r} view, but no table has one {width} wide.{hint}"
        )
    return players


def for_kernels(values: ArrayLike, dtype: Any) -> np.ndarray:
    """Contiguous and writable, as any other array would have a kernel compiled again."""
    array = np.asarray(values, dtype, order="C")
    return array if array.flags.writeable else array.copy()


def _as_bytes(observations: ArrayLike, view: View) -> tuple[np.ndarray, int]:
    """A batch of observations as the kernels take it, and its table size."""
    rows = np.asarray(observations)
    if rows.ndim != 2 or rows.dtype.kind not in "biuf":
        raise InputError(f"Expected numbers of shape (N, D), not {rows.dtype} of {rows.shape}")
    players = players_of(rows.shape[1], view)
    with np.errstate(invalid="ignore"):
        narrow = for_kernels(rows, view.dtype)
    if rows.dtype != view.dtype and not np.array_equal(narrow, rows):
        raise InputError(f"The {view.name!r} view holds small whole numbers. Has it been scaled?")
    return narrow, players


@functools.cache
def _highs(players: int) -> np.ndarray:
    return CARDS.space(players).high


def _as_bools(masks: ArrayLike, count: int) -> np.ndarray:
    legal = for_kernels(masks, np.bool_)
    if legal.shape != (count, ACTIONS):
        raise InputError(f"Expected masks of shape {(count, ACTIONS)}, not {legal.shape}")
    return legal


def as_rows(observations: ArrayLike, view: View = CARDS) -> np.ndarray:
    """For an agent: observations that a game can give, without any fields after this view's."""
    rows, players = _as_bytes(observations, view)
    if (row := first_impossible(rows, _highs(players), scratch_games(rows))) != ALL_FINE:
        raise InputError(f"Observation {row} is no position of Blitz. `describe` may say why.")
    return for_kernels(rows[:, : view.width(players)], view.dtype)


def as_masks(masks: ArrayLike, observations: ArrayLike) -> np.ndarray:
    """For an agent: masks of card actions that the seats behind these observations can have."""
    rows, players = _as_bytes(observations, CARDS)
    legal = _as_bools(masks, len(rows))
    if (row := first_misfit(rows, legal, players)) != ALL_FINE:
        raise InputError(f"Mask {row} does not fit its observation. Is one of them another seat's?")
    return legal


def whole_action(action: Any) -> int | None:
    """NumPy and PyTorch scalars pass. Floats, None and bools give None."""
    try:
        return None if isinstance(action, bool) else operator.index(action)
    except TypeError:
        return None


def whole_actions(actions: Any, count: int) -> np.ndarray:
    try:
        chosen = np.asarray(actions)
    except ValueError:
        chosen = np.asarray(actions, object)
    if chosen.shape != (count,):
        raise IllegalActionError(
            f"Expected one action a game, shape {(count,)}, not shape {chosen.shape}"
        )
    if chosen.dtype.kind not in "iu":
        raise IllegalActionError(f"Actions must be whole numbers, not {chosen.dtype} values")
    return for_kernels(chosen, np.int64)


def scratch_games(rows: np.ndarray, count: int = 1, rules: Rules | None = None) -> np.ndarray:
    """Single rounds to read observations into: under these house rules, at their own table."""
    games = blank_games(count, rules or _STANDARD, _ONE_ROUND)
    games["rules"]["players"] = players_of(rows.shape[1])
    return games


class Converted(NamedTuple):
    observations: np.ndarray
    masks: np.ndarray
    card_actions: np.ndarray  # (N, actions): the card action behind each of the view's own
    card_masks: np.ndarray


def convert(
    observations: ArrayLike, masks: ArrayLike, view: View, rules: Rules | None = None
) -> Converted:
    """Observations in `view`: from `cards` ones if it is worked out from those, else as given."""
    rows = as_rows(observations, CARDS if view.from_cards else view)
    return _convert(rows, as_masks(masks, rows), view, rules)


@functools.cache
def _card_counter(width: int) -> np.ndarray:
    """Weights under which an observation adds up to its pack's size, or below 0 between rounds."""
    at, weights = CARDS.layout(players_of(width)), np.zeros(width, np.int64)
    for name in ("discard_top", "buried", "stock_size"):
        weights[at[name]] = 1
    weights[at["in_play"]] = HAND
    weights[at["phase"]] = 0, 1, -width  # a seat that is to discard has a fourth card
    return weights


def _warn_of_another_pack(row: np.ndarray, expected: int) -> None:
    """An observation does not list the pack, but while a round is on it shows the pack's size."""
    if (size := row @ _card_counter(len(row))) > 0 and size != expected:
        warnings.warn(
            f"An observation is from a game of {size} cards, not {expected}. Pass that game's "
            "rules, which name its pack, to to_compact or to blitz_agents.load.",
            stacklevel=4,
        )


def _convert(rows: np.ndarray, legal: np.ndarray, view: View, rules: Rules | None) -> Converted:
    if not view.from_cards:
        return Converted(rows, legal, np.broadcast_to(np.arange(ACTIONS), legal.shape), legal)
    features = np.empty((len(rows), view.width(players_of(rows.shape[1]))), view.dtype)
    card_actions = np.empty((len(rows), view.actions.count), np.int64)
    scratch = scratch_games(rows, 1, rules)
    view.from_cards(rows, scratch, features, card_actions)
    if len(rows):  # the games of a batch share their pack
        _warn_of_another_pack(rows[0], scratch["rules"]["pack"].item().bit_count())
    allowed = np.take_along_axis(legal, card_actions, 1) & (card_actions != NO_ACTION)
    return Converted(features, allowed, card_actions, legal)


def _batched(observations: ArrayLike, *others: ArrayLike) -> tuple[Any, ...]:
    """The arguments with a batch axis, and the index that takes it off the results again."""
    single = np.ndim(observations) == 1
    arrays = [np.asarray(a)[None] if single else np.asarray(a) for a in (observations, *others)]
    return *arrays, 0 if single else slice(None)


def to_compact(
    observations: ArrayLike, masks: ArrayLike, rules: Rules | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """`cards` observations and masks, (N, D) and (N, 55) or just one, as `compact` ones.

    `rules` are needed for a game with a `pack`.
    """
    rows, legal, unbatch = _batched(observations, masks)
    rows, rules = _as_bytes(rows, CARDS)[0], resolve_rules(rules)
    compact = _convert(rows, _as_bools(legal, len(rows)), COMPACT, rules)
    return compact.observations[unbatch], compact.masks[unbatch]


def _match_actions(observations: np.ndarray, actions: np.ndarray, to_cards: bool) -> np.ndarray:
    rows, _ = _as_bytes(observations, CARDS)
    table = np.empty((len(rows), COMPACT_ACTIONS), np.int64)
    list_card_actions(rows, scratch_games(rows), table)
    if actions.shape != (len(table),) or actions.dtype.kind not in "iu":
        raise InputError(f"Expected {len(table)} whole-number actions, one for each observation")
    slots = np.broadcast_to(np.arange(COMPACT_ACTIONS), table.shape)
    source, target = (slots, table) if to_cards else (table, slots)
    found = (source == actions[:, None]) & (table != NO_ACTION)
    if len(missing := np.flatnonzero(~found.any(1))):
        row = missing[0]
        raise InputError(f"Action {actions[row]} in row {row} is no move and no card in that hand")
    return target[found]


def actions_from_compact(observations: ArrayLike, actions: ArrayLike) -> np.ndarray:
    """`compact` actions as `cards` actions, given the `cards` observations they answer."""
    rows, chosen, unbatch = _batched(observations, actions)
    return _match_actions(rows, chosen, to_cards=True)[unbatch]


def actions_to_compact(observations: ArrayLike, actions: ArrayLike) -> np.ndarray:
    """`cards` actions as `compact` actions, given the `cards` observations they answer."""
    rows, chosen, unbatch = _batched(observations, actions)
    return _match_actions(rows, chosen, to_cards=False)[unbatch]
