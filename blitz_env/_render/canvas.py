"""Pillow's shapes with smooth edges, placed by their centres in units of the caller's choice."""

import functools
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypeAlias

from PIL import Image, ImageDraw, ImageFont

Point: TypeAlias = tuple[float, float]

OVERSAMPLING = 2  # Pillow's edges are jagged, so draw large and shrink
_BOLD_STROKE = 0.017  # of the font's size: the built-in font has one weight


@functools.lru_cache(maxsize=128)
def _font(pixels: int) -> Any:
    return ImageFont.load_default(pixels)


@dataclass(frozen=True)
class Canvas:
    image: Image.Image
    origin: Point = (0, 0)
    scale: float = OVERSAMPLING

    def at(self, x: float, y: float, zoom: float = 1) -> "Canvas":
        """The same image, with the origin moved here and everything `zoom` times as large."""
        return Canvas(self.image, self._pixel(x, y), self.scale * zoom)

    def box(
        self,
        width: float,
        height: float,
        radius: float,
        fill: str | None,
        outline: str | None = None,
        line: float = 1,
    ) -> None:
        corners = (*self._pixel(-width / 2, -height / 2), *self._pixel(width / 2, height / 2))
        thickness = max(1, round(line * self.scale))
        self._draw.rounded_rectangle(
            [round(edge) for edge in corners], round(radius * self.scale), fill, outline, thickness
        )

    def disc(
        self, radius: float, fill: str | None, outline: str | None = None, line: float = 1
    ) -> None:
        thickness = max(1, round(line * self.scale))
        self._draw.circle(self.origin, radius * self.scale, fill, outline, thickness)

    def polygon(self, points: Iterable[Point], fill: str) -> None:
        self._draw.polygon([self._pixel(x, y) for x, y in points], fill)

    def text(self, words: str, size: float, fill: str, align: str = "m") -> None:
        """`align` puts the origin at the text's left (l), middle (m) or right (r)."""
        pixels = round(size * self.scale)
        self._draw.text(
            self.origin, words, fill, _font(pixels), f"{align}m", stroke_width=pixels * _BOLD_STROKE
        )

    @property
    def _draw(self) -> ImageDraw.ImageDraw:
        return ImageDraw.Draw(self.image, "RGBA")

    def _pixel(self, x: float, y: float) -> Point:
        return self.origin[0] + x * self.scale, self.origin[1] + y * self.scale
