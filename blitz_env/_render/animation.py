"""Scenes as an animated GIF."""

import io
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

from .picture import draw_scene
from .scene import Scene

_COLOURS = 255  # one more stands for "as in the frame before"
_PALETTE_FRAMES = 6


class Frame(NamedTuple):
    scene: Scene
    caption: str
    milliseconds: int


def make_gif(frames: Sequence[Frame]) -> bytes:
    """One palette serves all frames, so only the pixels that change are stored."""
    palette = _palette(frames)
    first, *rest = (
        draw_scene(frame.scene, frame.caption).quantize(palette=palette, dither=Image.Dither.NONE)
        for frame in frames
    )
    durations = [frame.milliseconds for frame in frames]
    file = io.BytesIO()
    first.save(file, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
    return file.getvalue()


def _palette(frames: Sequence[Frame]) -> Image.Image:
    picked = np.linspace(0, len(frames) - 1, _PALETTE_FRAMES).astype(int)
    sample = np.concatenate([draw_scene(frames[i].scene, frames[i].caption) for i in set(picked)])
    return Image.fromarray(sample).quantize(_COLOURS, Image.Quantize.FASTOCTREE)
