"""Playing cards and their suit pips, drawn around a canvas's origin."""

import math

from .._engine.cards import RANKS
from .._spec.cards import RANK_NAMES
from .canvas import Canvas, Point
from .scene import RED_SUITS

CARD_WIDTH, CARD_HEIGHT = 42, 60
_CORNER = 5
_PAPER, _EDGE, _SHADOW = "#fdfbf4", "#b9b4a4", "#00000048"
_RED, _BLACK = "#cf2233", "#1b1d24"
_BACK, _BACK_PATTERN = "#27498f", "#6f93d6"
_SLOT = "#ffffff40"

_CIRCLE = [2 * math.pi * step / 64 for step in range(64)]
# Pips reach from -1 to 1. The heart is the classic curve, and the diamond a shallow astroid.
_HEART = [
    (
        0.95 * math.sin(t) ** 3,
        -(13 * math.cos(t) - 5 * math.cos(2 * t) - 2 * math.cos(3 * t) - math.cos(4 * t)) / 15
        - 0.15,
    )
    for t in _CIRCLE
]
_DIAMOND = [
    (
        0.8 * math.copysign(abs(math.cos(t)) ** 2.25, math.cos(t)),
        1.05 * math.copysign(abs(math.sin(t)) ** 2.25, math.sin(t)),
    )
    for t in _CIRCLE
]
_STEM = [(0.05, 0), (0.1, 0.65), (0.36, 1), (-0.36, 1), (-0.1, 0.65), (-0.05, 0)]
_SPADE_BLADE = [(0.92 * x, -0.86 * y - 0.2) for x, y in _HEART]


def _leaf(x: float, y: float, radius: float = 0.43) -> list[Point]:
    return [(x + radius * math.cos(t), y + radius * math.sin(t)) for t in _CIRCLE]


_CLUB = [_leaf(0, -0.56), _leaf(-0.52, 0.2), _leaf(0.52, 0.2), _leaf(0, 0, 0.22), _STEM]
_PIPS = (_CLUB, [_DIAMOND], [_HEART], [_SPADE_BLADE, _STEM])  # by suit


def draw_card(canvas: Canvas, card: int | None) -> None:
    """A card face up, or face down for None."""
    canvas.at(1, 1.5).box(CARD_WIDTH, CARD_HEIGHT, _CORNER, _SHADOW)
    canvas.box(CARD_WIDTH, CARD_HEIGHT, _CORNER, _PAPER, _EDGE, 0.6)
    if card is None:
        _draw_back(canvas)
        return
    suit, rank = divmod(card, RANKS)
    ink = _RED if suit in RED_SUITS else _BLACK
    canvas.at(-17, -16).text(RANK_NAMES[rank], 22, ink, "l")
    for shape in _PIPS[suit]:
        canvas.at(2, 12, zoom=12.5).polygon(shape, ink)


def draw_empty_slot(canvas: Canvas) -> None:
    canvas.box(CARD_WIDTH, CARD_HEIGHT, _CORNER, None, _SLOT)


def _draw_back(canvas: Canvas) -> None:
    canvas.box(CARD_WIDTH - 6, CARD_HEIGHT - 6, _CORNER - 2, _BACK)
    for x in (-10, 0, 10):
        for y in (-18, -6, 6, 18):
            canvas.at(x, y, zoom=5).polygon(_DIAMOND, _BACK_PATTERN)
