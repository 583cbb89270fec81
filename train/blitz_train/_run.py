"""What an algorithm is handed: its task, and one call to report progress."""

import copy
import time
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

import blitz_agents
from blitz_agents import Agent, Policy
from blitz_env._checks import require
from blitz_env._seeds import derive_seed

from ._algorithms import BUILT_IN
from ._folder import Checkpoint, CurvePoint, RunFolder
from ._plan import Plan

Progress = Callable[[int, int, CurvePoint | None], None]  # steps done, steps in all, latest point

_SECONDS_BETWEEN_SAVES = 5.0
_SECONDS_BETWEEN_LOGS = 0.5


class Stopped(BaseException):
    """Unwinds an algorithm once its work is saved. No `except Exception` can swallow it."""


class Run:
    """One training run, as its algorithm sees it: `def train(run: Run) -> agent`.

    `rules`, `seed` and `device` are the user's. `steps` is the budget, in decisions of the
    learner. `options` has the algorithm's own settings, and `folder` is its place for files.
    `checkpoint` is None, or on resuming the arrays last saved, which were at `steps_done`.
    """

    def __init__(self, plan: Plan, folder: RunFolder, progress: Progress | None = None) -> None:
        self.rules, self.options, self.folder = plan.rules, dict(plan.options), folder.path
        self.steps, self.seed, self.device = plan.run.steps, plan.run.seed, plan.run.device
        self._built_in = plan.run.algo in BUILT_IN
        self._against = folder.freeze(plan.run.against)
        if self._built_in and "opponents" in self.options:
            self.options["opponents"] = [folder.freeze(name) for name in plan.options["opponents"]]
        saved = folder.read_checkpoint()
        self.checkpoint = saved.arrays if saved else None
        self.steps_done = saved.steps if saved else 0
        self._plan, self._files, self._progress = plan, folder, progress
        self._curve: list[CurvePoint] = [
            point
            for point in folder.read_metrics()["curve"]
            if saved and point.steps <= saved.steps
        ]
        tensorboard = require("torch.utils.tensorboard", "train")
        self._log = tensorboard.SummaryWriter(str(folder.logs), purge_step=self.steps_done + 1)
        self._seconds = saved.seconds if saved else 0.0
        self._saved_at = self._logged_at = -np.inf
        self._stop_asked = False
        self._clock = time.perf_counter()

    def report(
        self,
        steps: int,
        agent: Any,
        checkpoint: Callable[[], Mapping[str, np.ndarray]] | None = None,
        **metrics: float,
    ) -> None:
        """Say that `steps` are done in all. Call it often: it is cheap unless something is due.

        `agent` is the current agent, or a function that makes it when it is needed. From time to
        time it is evaluated, and saved if it is a `Policy`, with the arrays that `checkpoint`
        returns. `metrics` go to TensorBoard. After Ctrl-C this call saves, and does not return.
        """
        self._seconds += time.perf_counter() - self._clock
        self.steps_done = int(steps)
        if self._seconds - self._logged_at >= _SECONDS_BETWEEN_LOGS:
            self._logged_at = self._seconds
            for name, value in metrics.items():
                self._log.add_scalar(f"train/{name}", float(value), self.steps_done)
        stopping, last = self._stop_asked, self.steps_done >= self.steps
        measuring = self._point_is_due() and not stopping and not last
        if measuring or stopping or last or self._seconds - self._saved_at > _SECONDS_BETWEEN_SAVES:
            current = self._as_agent(agent)
            if measuring:
                self._measure(current)
            if checkpoint:
                saved = Checkpoint(self.steps_done, self._seconds, dict(checkpoint()))
                self._files.write_checkpoint(saved)
            # Last, so that a policy without a checkpoint means an algorithm that saves none.
            if isinstance(current, Policy):
                current.save(self._files.policy)
            self._saved_at = self._seconds
            if stopping:
                raise Stopped
        if self._progress:
            self._progress(self.steps_done, self.steps, self._curve[-1] if self._curve else None)
        self._clock = time.perf_counter()

    def _point_is_due(self) -> bool:
        """Points fall on squares, closer together at the start where the curve is steep."""

        def passed(steps: int) -> int:
            return int(self._plan.run.curve_points * (steps / self.steps) ** 0.5)

        return passed(self.steps_done) > passed(self._curve[-1].steps if self._curve else 0)

    def _as_agent(self, agent: Any) -> Agent:
        """The agent behind whatever an algorithm handed over."""
        if callable(agent) and not hasattr(agent, "act"):
            agent = agent()
        if hasattr(agent, "predict") and not hasattr(agent, "act"):
            from blitz_agents._sb3 import from_sb3

            agent = from_sb3(agent)
        if not hasattr(agent, "act"):
            raise ValueError(
                f"{self._plan.run.algo} must return and report an agent (a Policy, an SB3 model "
                f"or an object with `act`), not {agent!r}"
            )
        if isinstance(agent, Policy):
            # A copy, so that evaluating never moves the dice of the algorithm's own agent.
            agent = copy.copy(agent)
            agent.rules, agent.name = self.rules, str(self.folder)
            agent.settings = self._plan.to_dict() | {"steps_done": self.steps_done}
        return blitz_agents.load(agent, self.rules)

    def _measure(self, agent: Agent) -> None:
        result = blitz_agents.evaluate(
            agent,
            self._against,
            rules=self.rules,
            matches=self._plan.run.curve_matches,
            seed=derive_seed(self.seed, "learning curve"),
        )
        point = CurvePoint(self.steps_done, self._seconds, result.win_rate, result.interval)
        self._curve = [*(old for old in self._curve if old.steps < point.steps), point]
        self._log.add_scalar("eval/win_rate", point.win_rate, point.steps)
        self._log.flush()
        self._files.write_metrics(self._curve)

    def _finish(self, returned: Any) -> Agent:
        """Save and measure what the algorithm returned."""
        self._seconds += time.perf_counter() - self._clock
        self.steps_done = self.steps_done or self.steps  # it never reported
        agent = self._as_agent(returned)
        if isinstance(agent, Policy):
            agent.save(self._files.policy)
        elif self._files.policy.is_file():  # an earlier report's, which is not the result
            self._files.policy.replace(self._files.last_reported)
        self._measure(agent)
        return agent
