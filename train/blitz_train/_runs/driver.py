"""Runs an algorithm, and on its reports measures, saves, logs and stops it."""

import signal
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import blitz_agents
from blitz_agents.internal import Player
from blitz_common import NotFiniteError, derive_seed, naming_file, on_stop, require

from .._algorithms.run import Run, Save
from .._migrations.checkpoints import migrate_checkpoint
from .clock import Clock
from .folder import Checkpoint, CurvePoint, ExactPoint, Metrics, RunFolder
from .handed import as_agent, made, write_whatever
from .plan import Plan

_SECONDS_BETWEEN_SAVES = 5.0
_LEARNING_PER_SAVING = 30  # so that large checkpoints are written less often
_SECONDS_BETWEEN_LOGS = 0.5


@dataclass(frozen=True)
class Progress:
    """What `progress` is called with: as a run starts, and after each of its reports."""

    algo: str
    folder: Path
    steps_done: int
    steps: int
    against: str
    point: CurvePoint | None  # the latest on the learning curve


class _Stopped(BaseException):
    """Unwinds an algorithm once its work is saved. No `except Exception` can swallow it."""


class Driver:
    def __init__(
        self, plan: Plan, folder: RunFolder, progress: Callable[[Progress], None] | None
    ) -> None:
        self._plan, self._folder, self._progress = plan, folder, progress
        frozen, saved = plan.with_agents(folder.frozen), folder.read_checkpoint()
        self._against = frozen.run.against
        arrays, done, self._seconds = saved or (None, 0, 0.0)
        self._run = Run(
            rules=plan.rules,
            episode=plan.run.episode,
            view=folder.read_record().view,
            seed=plan.run.seed,
            device=plan.run.device,
            steps=plan.run.steps,
            options=frozen.options,
            folder=folder.path,
            checkpoint=arrays and migrate_checkpoint(plan.run.algo, arrays),
            steps_done=done,
            _listener=self._on_report,
        )
        earlier = folder.read_metrics().curve
        self.curve: list[CurvePoint] = [each for each in earlier if saved and each.steps <= done]
        self.export_error: str | None = None  # why no policy file holds the latest network
        self._next_save = self._logged_at = -np.inf
        self._clock, self._stop_asked = Clock(), False

    def learn(self) -> Player:
        """Run the algorithm to its end, then save and measure what it returns."""
        algorithm, run = self._plan.algorithm, self._run
        writer = require("torch.utils.tensorboard", "train").SummaryWriter
        with naming_file(self._folder.logs):
            self._log = writer(str(self._folder.logs), purge_step=run.steps_done + 1)
        try:
            with self._log, self._clock.watching(), on_stop(self._ask_to_stop):
                self._show_progress()
                self._since = self._clock.now()
                return self._finish(algorithm.train(run))
        except _Stopped:
            raise KeyboardInterrupt from None

    def _ask_to_stop(self, number: int) -> None:
        """A signal stops the run at its next report, and a second Ctrl-C at once.

        A user's algorithm that has yet to report may never do so, and is stopped at once.
        """
        will_report = self._plan.algorithm.settings or self._run.steps_done
        if not will_report or (self._stop_asked and number == signal.SIGINT):
            raise KeyboardInterrupt
        self._stop_asked = True

    def _on_report(self, agent: Any, save: Save | None, metrics: dict[str, float]) -> None:
        self._seconds += self._clock.now() - self._since
        steps = self._run.steps_done
        if self._seconds - self._logged_at >= _SECONDS_BETWEEN_LOGS:
            self._logged_at = self._seconds
            for name, value in metrics.items():
                self._log.add_scalar(f"train/{name}", float(value), steps)
        stopping, last = self._stop_asked, steps >= self._run.steps
        measuring = self._point_is_due() and not stopping and not last
        if measuring or stopping or last or self._seconds > self._next_save:
            started, handed = self._clock.now(), made(agent)
            current = self._as_agent(handed)
            if save:
                self._folder.write_checkpoint(Checkpoint(dict(save()), steps, self._seconds))
            # Last, so that a policy without a checkpoint means an algorithm that saves none.
            self._save(current, handed)
            pause = _LEARNING_PER_SAVING * (self._clock.now() - started)
            self._next_save = self._seconds + max(pause, _SECONDS_BETWEEN_SAVES)
            if stopping:
                raise _Stopped
            if measuring:
                self._measure(current)
        self._show_progress()
        self._since = self._clock.now()

    def _show_progress(self) -> None:
        if self._progress:
            run, point = self._run, self.curve[-1] if self.curve else None
            algo, against = self._plan.run.algo, self._plan.run.against
            self._progress(Progress(algo, run.folder, run.steps_done, run.steps, against, point))

    def _point_is_due(self) -> bool:
        """Points fall on squares, closer together at the start where the curve is steep."""

        def passed(steps: int) -> int:
            return int(self._plan.run.curve_points * (steps / self._run.steps) ** 0.5)

        return passed(self._run.steps_done) > passed(self.curve[-1].steps if self.curve else 0)

    def _as_agent(self, handed: Any) -> Player:
        try:
            return as_agent(handed, self._plan, self._run)
        except Exception as error:
            # It cannot play, but it may have learnt for hours. Diverged weights replace nothing.
            if not (isinstance(error, NotFiniteError) and self._folder.has_work()):
                write_whatever(handed, self._folder)
            raise

    def _save(self, agent: Player, handed: Any) -> None:
        """As a policy file, or else in whatever form it has."""
        self.export_error = None
        try:
            if agent.suffix:
                self._folder.write_policy(agent)
                return
        except OSError:
            raise
        except Exception as error:  # an exporter runs the user's code, and can raise anything
            self.export_error = str(error)
        write_whatever(handed, self._folder)
        self._folder.set_policy_aside()  # an earlier report's is not the result

    def _measure(self, agent: Player) -> None:
        result = blitz_agents.evaluate(
            agent,
            self._against,
            rules=self._plan.rules,
            matches=self._plan.run.curve_matches,
            seed=derive_seed(self._plan.run.seed, "learning curve"),
        )
        point = CurvePoint(self._run.steps_done, self._seconds, result.win_rate, result.interval)
        if self._plan.run.exact:
            value = blitz_agents.exploitability(agent, self._plan.rules).value
            point = ExactPoint(**vars(point), exploitability=value)
            self._log.add_scalar("eval/exploitability", value, point.steps)
        self.curve = [*(old for old in self.curve if old.steps < point.steps), point]
        self._log.add_scalar("eval/win_rate", point.win_rate, point.steps)
        self._log.flush()
        Metrics(curve=self.curve).write(self._folder.metrics)

    def _finish(self, returned: Any) -> Player:
        self._seconds += self._clock.now() - self._since
        self._run.steps_done = self._run.steps_done or self._run.steps  # it never reported
        handed = made(returned)
        agent = self._as_agent(handed)
        self._save(agent, handed)
        self._measure(agent)
        return agent
