"""Decisions at which the look-ahead knows a better move, and what they add up to."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from blitz_env import Position, Rules, action_name, describe
from blitz_env.internal.engine import FIRST_DISCARD

_LAPS_TOLD_APART = 6


@dataclass(frozen=True)
class Finding:
    """`cost` is what `action` loses against `better_action`, which is the same if nothing does."""

    action: int
    better_action: int
    cost: float
    rules: Rules = field(repr=False)
    _observation: np.ndarray = field(repr=False, compare=False)

    @property
    def move(self) -> str:
        return action_name(self.action)

    @property
    def better(self) -> str:
        return action_name(self.better_action)

    @property
    def position(self) -> Position:
        """What the seat knew. It is seat 0 there."""
        return describe(self._observation, self.rules)

    def to_dict(self) -> dict[str, Any]:
        """The finding as plain values, ready for JSON."""
        own = {name: value for name, value in vars(self).items() if name[0] != "_"}
        del own["rules"]
        return own | {"move": self.move, "better": self.better, "position": str(self.position)}


def breakdown(findings: Iterable[Finding], divisor: int) -> dict[str, dict[str, float]]:
    """The costs over `divisor`, added up in three ways: by kind of "move", "lap" and "knock"."""
    totals: dict[str, Any] = {"move": Counter(), "lap": Counter(), "knock": Counter()}
    for finding in findings:
        if finding.cost:
            position = finding.position
            lap = min(position.lap + 1, _LAPS_TOLD_APART)
            kinds = (
                _kind_of_move(finding, position),
                f"lap {lap}{' or later' * (lap == _LAPS_TOLD_APART)}",
                "before a knock" if position.knocker is None else "after a knock",
            )
            for total, kind in zip(totals.values(), kinds, strict=True):
                total[kind] += finding.cost / divisor
    return {
        way: dict(sorted(total.items()) if way == "lap" else total.most_common())
        for way, total in totals.items()
    }


def _kind_of_move(finding: Finding, position: Position) -> str:
    if finding.action < FIRST_DISCARD:
        return f"{finding.move}, where {finding.better} is better"
    return f"the wrong discard after a {'take' if position.taken else 'draw'}"
