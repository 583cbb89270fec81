"""What an algorithm is handed: its task, and one call to report progress."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from blitz_env import Rules

Save: TypeAlias = Callable[[], Mapping[str, np.ndarray]]


@dataclass(eq=False)
class Run:
    """One training run, as its algorithm sees it: `def train(run: Run) -> agent`."""

    rules: Rules
    episode: str  # "match", or "round" to train on single rounds
    view: str  # the full name of the view that it learns from, which resuming keeps
    seed: int
    device: str
    steps: int  # the budget, in decisions of the learner
    options: dict[str, Any]  # the algorithm's own settings
    folder: Path  # its place for files
    checkpoint: dict[str, np.ndarray] | None = field(repr=False)  # on resuming, those last saved
    steps_done: int
    _listener: Callable[[Any, Save | None, dict[str, float]], None] = field(repr=False)

    def report(
        self, steps: int, agent: Any, checkpoint: Save | None = None, **metrics: float
    ) -> None:
        """Say that `steps` are done in all. Call it often: it is cheap unless something is due.

        `agent` is the current agent, or a function that makes it when it is needed. From time to
        time it is evaluated, and saved with the arrays that `checkpoint` returns. `metrics` go to
        TensorBoard. After Ctrl-C this call saves, and does not return.
        """
        self.steps_done = int(steps)
        self._listener(agent, checkpoint, metrics)
