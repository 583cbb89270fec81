"""The shapes of the views, and the conversions between them."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from ._engine import kernels
from ._engine.cards_view import FIELDS, SEAT_WIDTH, SHARED_WIDTH, Field
from ._engine.compact_view import COMPACT_BOUND, COMPACT_WIDTH
from ._engine.full_view import HIDDEN_FIELDS
from ._engine.state import ACTIONS, MAX_PLAYERS, NO_ACTION
from ._engine.suit_order import COMPACT_ACTIONS
from ._rules import Rules, blank_games, resolve_rules

_STATE_FIELDS = FIELDS + HIDDEN_FIELDS


def _sizes(fields: Iterable[Field], players: int) -> list[int]:
    return [field.size * (players if field.per_seat else 1) for field in fields]


def _slices(fields: tuple[Field, ...], players: int) -> dict[str, slice]:
    stops = np.cumsum(_sizes(fields, players)).tolist()
    return dict(zip((f.name for f in fields), map(slice, [0, *stops], stops), strict=False))


def _box(fields: tuple[Field, ...], players: int, dtype: Any) -> spaces.Box:
    high = np.repeat([field.high for field in fields], _sizes(fields, players)).astype(dtype)
    return spaces.Box(np.zeros_like(high), high, dtype=dtype)


def layout(rules: Rules | None = None, **overrides: Any) -> dict[str, slice]:
    """Where each field lies in a `cards` observation."""
    return _slices(FIELDS, resolve_rules(rules, overrides).players)


def state_layout(rules: Rules | None = None, **overrides: Any) -> dict[str, slice]:
    """Where each field lies in what `state()` returns."""
    return _slices(_STATE_FIELDS, resolve_rules(rules, overrides).players)


def view_width(view: str, players: int) -> int:
    return COMPACT_WIDTH if view == "compact" else SHARED_WIDTH + SEAT_WIDTH * players


def action_count(view: str) -> int:
    return COMPACT_ACTIONS if view == "compact" else ACTIONS


def view_space(view: str, players: int, cards_dtype: Any = np.int8) -> spaces.Box:
    if view == "compact":
        return spaces.Box(-COMPACT_BOUND, COMPACT_BOUND, (COMPACT_WIDTH,), np.float32)
    return _box(FIELDS, players, cards_dtype)


def state_space(players: int) -> spaces.Box:
    return _box(_STATE_FIELDS, players, np.int8)


def players_of(width: int) -> int:
    """The table size that has `cards` observations this wide."""
    players, rest = divmod(width - SHARED_WIDTH, SEAT_WIDTH)
    if rest or not 1 < players <= MAX_PLAYERS:
        hint = " This is the 'compact' view." if width == COMPACT_WIDTH else ""
        raise ValueError(f"Expected the 'cards' view, but no table has one {width} wide.{hint}")
    return players


def for_kernels(values: ArrayLike, dtype: Any) -> np.ndarray:
    """Contiguous and writable, as any other array would have a kernel compiled again."""
    array = np.asarray(values, dtype, order="C")
    return array if array.flags.writeable else array.copy()


def as_rows(observations: ArrayLike, players: int | None = None) -> np.ndarray:
    """A batch of `cards` observations as the kernels take it."""
    rows = np.asarray(observations)
    if rows.ndim != 2:
        raise ValueError(f"Expected observations of shape (N, D), not {rows.shape}")
    found = players_of(rows.shape[1])
    if players not in (None, found):
        raise ValueError(f"The observation is from a table of {found}, and the rules say {players}")
    with np.errstate(invalid="ignore"):
        narrow = for_kernels(rows, np.int8)
    if rows.dtype != np.int8 and not np.array_equal(narrow, rows):
        raise ValueError("A 'cards' observation holds small whole numbers. Has it been scaled?")
    return narrow


def as_masks(masks: ArrayLike, count: int) -> np.ndarray:
    rows = for_kernels(masks, np.bool_)
    if rows.shape != (count, ACTIONS):
        raise ValueError(f"Expected masks of shape {(count, ACTIONS)}, not {rows.shape}")
    return rows


def read_games(observations: ArrayLike, rules: Rules | None = None) -> np.ndarray:
    """One engine record a row, with the observer in seat 0 and no hidden card placed."""
    rows = as_rows(observations, rules.players if rules else None)
    games = blank_games(len(rows), rules or Rules(players=players_of(rows.shape[1])))
    kernels.read_views(rows, games)
    return games


def _scratch_game(rows: np.ndarray) -> np.ndarray:
    return blank_games(1, Rules(players=players_of(rows.shape[1])))


def compact_with_actions(observations: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """The compact view (N, C), and the card action behind each compact one (N, 7)."""
    rows = as_rows(observations)
    features = np.empty((len(rows), COMPACT_WIDTH), np.float32)
    card_actions = np.empty((len(rows), COMPACT_ACTIONS), np.int64)
    kernels.convert_views(rows, _scratch_game(rows), features, card_actions)
    return features, card_actions


def compact_masks(masks: np.ndarray, card_actions: np.ndarray) -> np.ndarray:
    return np.take_along_axis(masks, card_actions, 1) & (card_actions != NO_ACTION)


def _batched(observations: ArrayLike, *others: ArrayLike) -> tuple[Any, ...]:
    """The arguments with a batch axis, and the index that takes it off the results again."""
    single = np.ndim(observations) == 1
    arrays = [np.asarray(a)[None] if single else np.asarray(a) for a in (observations, *others)]
    return *arrays, 0 if single else slice(None)


def to_compact(observations: ArrayLike, masks: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """`cards` observations and masks, (N, D) and (N, 55) or just one, as `compact` ones."""
    rows, legal, unbatch = _batched(observations, masks)
    features, table = compact_with_actions(rows)
    return features[unbatch], compact_masks(as_masks(legal, len(rows)), table)[unbatch]


def _match_actions(observations: np.ndarray, actions: np.ndarray, to_cards: bool) -> np.ndarray:
    rows = as_rows(observations)
    table = np.empty((len(rows), COMPACT_ACTIONS), np.int64)
    kernels.list_card_actions(rows, _scratch_game(rows), table)
    if actions.shape != (len(table),) or actions.dtype.kind not in "iu":
        raise ValueError(f"Expected {len(table)} whole-number actions, one for each observation")
    slots = np.broadcast_to(np.arange(COMPACT_ACTIONS), table.shape)
    source, target = (slots, table) if to_cards else (table, slots)
    found = (source == actions[:, None]) & (table != NO_ACTION)
    if len(missing := np.flatnonzero(~found.any(1))):
        row = missing[0]
        raise ValueError(f"Action {actions[row]} in row {row} is no move and no card in that hand")
    return target[found]


def actions_from_compact(observations: ArrayLike, actions: ArrayLike) -> np.ndarray:
    """`compact` actions as `cards` actions, given the `cards` observations they answer."""
    rows, chosen, unbatch = _batched(observations, actions)
    return _match_actions(rows, chosen, to_cards=True)[unbatch]


def actions_to_compact(observations: ArrayLike, actions: ArrayLike) -> np.ndarray:
    """`cards` actions as `compact` actions, given the `cards` observations they answer."""
    rows, chosen, unbatch = _batched(observations, actions)
    return _match_actions(rows, chosen, to_cards=False)[unbatch]
