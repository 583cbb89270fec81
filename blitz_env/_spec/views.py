"""The table of views. A new view is one file in the engine, and one entry here."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from gymnasium import spaces

from blitz_common import one_of

from .._engine import cards_view, compact_view, full_view, history_view, suit_order
from .._engine.cards_view import Field
from .._engine.jit import RowKernel
from .._engine.rows import Writer
from .._engine.state import ACTIONS, MAX_PLAYERS
from .cards import action_name, compact_action_name
from .rules import Rules, resolve_rules


@dataclass(frozen=True)
class Actions:
    count: int
    name: Callable[[int], str]
    to_cards: RowKernel | None = None  # the kernel that makes them card actions


@dataclass(frozen=True)
class Shape:
    fields: tuple[Field, ...]
    dtype: Any = np.int8
    low: float = 0
    whole: int | None = None  # how many of the first numbers are whole, if not all

    def _sizes(self, players: int) -> list[int]:
        return [field.size * (players if field.per_seat else 1) for field in self.fields]

    @functools.cached_property
    def _widths(self) -> list[int]:
        return [sum(self._sizes(players)) for players in range(MAX_PLAYERS + 1)]

    def width(self, players: int) -> int:
        return self._widths[players]

    def layout(self, players: int) -> dict[str, slice]:
        stops = np.cumsum(self._sizes(players)).tolist()
        places = map(slice, [0, *stops], stops)
        return dict(zip((field.name for field in self.fields), places, strict=False))

    def space(self, players: int, dtype: Any = None) -> spaces.Box:
        highs = [field.high for field in self.fields]
        high = np.repeat(highs, self._sizes(players)).astype(dtype or self.dtype)
        return spaces.Box(np.full_like(high, self.low), high, dtype=high.dtype.type)

    def holds(self, rows: np.ndarray, players: int) -> bool:
        """Whether these numbers are in range, and whole where they have to be."""
        whole = rows[..., : self.whole]
        in_range = (rows >= self.low) & (rows <= self.space(players).high)
        return bool(in_range.all() and np.array_equal(whole, np.floor(whole)))


@dataclass(frozen=True, kw_only=True)
class View(Shape):
    name: str
    version: int
    actions: Actions
    writer: Writer
    read: Callable[..., None] | None = None  # the kernel that fills games from observations
    from_cards: Callable[..., None] | None = None  # the kernel that works it out from `cards`

    @property
    def full_name(self) -> str:
        return f"{self.name}-v{self.version}"

    def __reduce__(self) -> tuple[Any, ...]:
        return find_view, (self.full_name,)


CARD_ACTIONS = Actions(ACTIONS, action_name)
STATE = Shape(cards_view.FIELDS + full_view.HIDDEN_FIELDS)

CARDS = View(
    name="cards",
    version=0,
    fields=cards_view.FIELDS,
    actions=CARD_ACTIONS,
    writer=cards_view.WRITER,
    read=cards_view.read_views,
)
COMPACT = View(
    name="compact",
    version=1,
    fields=compact_view.FIELDS,
    dtype=np.float32,
    low=-compact_view.COMPACT_BOUND,
    whole=compact_view.ONE_HOT_WIDTH,
    actions=Actions(suit_order.COMPACT_ACTIONS, compact_action_name, suit_order.expand_actions),
    writer=compact_view.WRITER,
    from_cards=functools.partial(compact_view.convert_views, True),
)
_COMPACT_V0 = replace(
    COMPACT,
    version=0,
    writer=compact_view.WRITER_V0,
    from_cards=functools.partial(compact_view.convert_views, False),
)
HISTORY = View(
    name="history",
    version=0,
    fields=history_view.FIELDS,
    actions=CARD_ACTIONS,
    writer=history_view.WRITER,
    read=history_view.read_views,
)
_NEWEST = (CARDS, COMPACT, HISTORY)

VIEWS = {view.name: view for view in _NEWEST}
VIEWS |= {view.full_name: view for view in (*_NEWEST, _COMPACT_V0)}


def find_view(name: str) -> View:
    return VIEWS[one_of("view", name, VIEWS)]


@functools.lru_cache
def view_of_width(width: int) -> tuple[View | None, int]:
    """The newest view that is this wide, if one is, and the smallest table at which it is."""
    tables = ((view, players) for view in _NEWEST for players in range(2, MAX_PLAYERS + 1))
    return next(((view, size) for view, size in tables if view.width(size) == width), (None, 0))


def layout(
    rules: Rules | None = None, *, view: str = "cards", **overrides: Any
) -> dict[str, slice]:
    """Where each field lies in an observation."""
    return find_view(view).layout(resolve_rules(rules, overrides, layout).players)


def state_layout(rules: Rules | None = None, **overrides: Any) -> dict[str, slice]:
    """Where each field lies in what `state()` returns."""
    return STATE.layout(resolve_rules(rules, overrides).players)
