"""Pictures of the table."""

from collections.abc import Sequence
from typing import Any

from .._engine.state import Game
from .._rules import Rules

RENDER_METADATA: dict[str, Any] = {"render_modes": ["ansi", "human", "rgb_array"], "render_fps": 2}


class Renderer:
    def __init__(self, rules: Rules, mode: str | None, seat: int | None) -> None:
        self.rules, self.mode, self.seat = rules, mode, seat

    def render(self, game: Game, shown: Sequence[Game]) -> Any:
        """Draw `game`. `shown` has the record of each round that the last step ended."""
        raise NotImplementedError
