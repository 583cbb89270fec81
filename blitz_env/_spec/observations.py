"""Observations, masks and actions as users hand them in: checked, and converted between views."""

import functools
import operator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from blitz_common import IllegalActionError, InputError

from .._engine import compact_view as compact
from .._engine.cards import HAND
from .._engine.kernels import replace_illegal
from .._engine.screening import ALL_FINE, first_impossible, first_misfit
from .._engine.state import ACTIONS, DRAW, FIRST_DISCARD, MAX_PLAYERS, NO_ACTION
from .._engine.suit_order import COMPACT_ACTIONS, list_card_actions
from .options import Options, blank_games
from .rules import Rules, pack_cards, resolve_rules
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


def _as_bools(masks: ArrayLike, count: int, view: View = CARDS) -> np.ndarray:
    legal, shape = for_kernels(masks, np.bool_), (count, view.actions.count)
    if legal.shape != shape:
        raise InputError(f"Expected masks of shape {shape}, not {legal.shape}")
    return legal


def _misfit(row: int) -> InputError:
    return InputError(f"Mask {row} does not fit its observation. Is one of them another seat's?")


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
        raise _misfit(row)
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


class Decisions(NamedTuple):
    observations: np.ndarray
    masks: np.ndarray
    answers: np.ndarray  # (N, actions): each action as the user's view has it, or its replacement


def decisions_in(view: View, observations: ArrayLike, masks: ArrayLike, rules: Rules) -> Decisions:
    """A user's arrays in an agent's view, checked. The compact view is also made from `cards`."""
    if view.from_cards and np.shape(observations)[1:] == (view.width(rules.players),):
        return _compact_decisions(view, observations, masks)
    rows = as_rows(observations, CARDS if view.from_cards else view)
    legal = as_masks(masks, rows)
    seen, allowed, card_actions = rows, legal, np.arange(ACTIONS)
    if view.from_cards:
        seen, allowed, card_actions = _from_cards(view, rows, legal, rules)
    replacements = np.full(len(rows), NO_ACTION)
    replace_illegal(legal, replacements)
    return Decisions(seen, allowed, np.where(allowed, card_actions, replacements.clip(0)[:, None]))


def _compact_decisions(view: View, observations: ArrayLike, masks: ArrayLike) -> Decisions:
    rows = for_kernels(observations, view.dtype)
    legal = _as_bools(masks, len(rows), view)
    if not view.holds(rows, 2):
        raise InputError("These are no observations of the compact view. Have they been scaled?")
    choosing, discarding = legal[:, :FIRST_DISCARD].any(1), legal[:, FIRST_DISCARD:].any(1)
    to_act, to_discard = rows[:, compact.TO_ACT] == 1, rows[:, compact.TO_DISCARD] == 1
    # A seat whose episode is over sees only zeros, and may have the forced move.
    may_choose = to_act & ~to_discard | ~rows.any(1)
    if (misfits := choosing & ~may_choose | discarding & ~(to_act & to_discard)).any():
        raise _misfit(int(misfits.argmax()))
    points = _by_discard(rows, compact.DISCARD_POINTS)
    lowest = FIRST_DISCARD + np.where(legal[:, FIRST_DISCARD:], points, np.inf).argmin(1)
    replacements = np.where(discarding, lowest, DRAW)[:, None]
    return Decisions(rows, legal, np.where(legal, np.arange(COMPACT_ACTIONS), replacements))


def _by_discard(observations: np.ndarray, place: int) -> np.ndarray:
    return observations[:, COMPACT.layout(2)["discards"]][:, place :: compact.DISCARD_WIDTH]


def leaves_three_of_a_kind(observations: np.ndarray) -> np.ndarray:
    """(N, 4), by compact observations. With three cards in hand, the fourth is the top discard."""
    return _by_discard(observations, compact.RANKS_REPEATED) == 1


def players_in_compact(observations: np.ndarray) -> np.ndarray:
    """How many players are still in, by compact observations."""
    return np.rint(observations[:, compact.PLAYERS_IN] * MAX_PLAYERS / 2)


@functools.cache
def _card_counter(width: int) -> np.ndarray:
    """Weights under which an observation adds up to its pack's size, or below 0 between rounds."""
    at, weights = CARDS.layout(players_of(width)), np.zeros(width, np.int64)
    for name in ("discard_top", "buried", "stock_size"):
        weights[at[name]] = 1
    weights[at["in_play"]] = HAND
    weights[at["phase"]] = 0, 1, -width  # a seat that is to discard has a fourth card
    return weights


def _check_pack(row: np.ndarray, rules: Rules) -> None:
    """An observation does not list the pack, but while a round is on it shows the pack's size."""
    pack, size = pack_cards(rules.pack), row @ _card_counter(len(row))
    hand = np.flatnonzero(row[CARDS.layout(players_of(len(row)))["hand"]])
    if size > 0 and (size != len(pack) or not set(hand.tolist()) <= set(pack)):
        raise InputError(
            f"An observation is from a game of {size} cards, not from these {len(pack)}. Pass that "
            "game's rules, which name its pack, to to_compact or to blitz_agents.load."
        )


def _from_cards(
    view: View, rows: np.ndarray, legal: np.ndarray, rules: Rules
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Observations and masks in this view, and the card action behind each of its own."""
    assert view.from_cards
    if len(rows):  # the games of a batch share their pack
        _check_pack(rows[0], rules)
    features = np.empty((len(rows), view.width(rules.players)), view.dtype)
    card_actions = np.empty((len(rows), view.actions.count), np.int64)
    view.from_cards(rows, scratch_games(rows, 1, rules), features, card_actions)
    allowed = np.take_along_axis(legal, card_actions, 1) & (card_actions != NO_ACTION)
    return features, allowed, card_actions


def _batched(observations: ArrayLike, *others: ArrayLike) -> tuple[Any, ...]:
    """The arguments with a batch axis, and the index that takes it off the results again."""
    single = np.ndim(observations) == 1
    arrays = [np.asarray(a)[None] if single else np.asarray(a) for a in (observations, *others)]
    return *arrays, 0 if single else slice(None)


def to_compact(
    observations: ArrayLike, masks: ArrayLike, rules: Rules | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """`cards` observations and masks, (N, D) and (N, 55) or just one, as `compact` ones.

    `rules` are needed for a game with a `pack` or with `three_of_a_kind`.
    """
    rows, legal, unbatch = _batched(observations, masks)
    rows, rules = _as_bytes(rows, CARDS)[0], resolve_rules(rules)
    features, allowed, _ = _from_cards(COMPACT, rows, _as_bools(legal, len(rows)), rules)
    return features[unbatch], allowed[unbatch]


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
