"""Pictures of the table."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from blitz_common import one_of, require, whole

from .._engine.state import Game
from .._spec.rules import Rules
from .scene import scene_of
from .text import scene_text, show

RENDER_METADATA: dict[str, Any] = {"render_modes": ["ansi", "human", "rgb_array"], "render_fps": 2}


class Renderer:
    def __init__(self, rules: Rules, mode: str | None, seat: int | None) -> None:
        self.rules = rules
        self.mode = one_of("render_mode", mode, (None, *RENDER_METADATA["render_modes"]))
        self.seat = None if seat is None else whole("render_seat", seat, 0, rules.players - 1)

    def render(self, game: Game, shown: Sequence[Game]) -> Any:
        """Draw `game`. `shown` has the record of each round that the last step ended."""
        if self.mode is None:
            warnings.warn("render() draws nothing without a render_mode", stacklevel=3)
            return None
        scene = scene_of(game, shown, self.rules, self.seat)
        if self.mode == "rgb_array":
            return np.array(require(f"{__name__}.picture", "render").draw_scene(scene))
        if self.mode == "ansi":
            return scene_text(scene).plain
        show(scene_text(scene), end="\n\n")
        return None
