"""A training run from start to end: finding its folder, learning, and the results."""

import dataclasses
import itertools
import re
import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import blitz_agents
from blitz_agents import Agent, Evaluation
from blitz_common import (
    InputError,
    NotFiniteError,
    PathLike,
    claim_new,
    derive_seed,
    numbered,
    require,
    reworded,
    user_path,
)
from blitz_common.errors import TooLargeError
from blitz_env import Rules

from .._algorithms import algorithm_name
from .._algorithms.run import Run
from .driver import Driver, Progress
from .folder import CurvePoint, RunFolder, locked
from .plan import Plan, RunSettings, difference, make_plan, merge, read_toml

_BASELINES = ("random", "greedy", "threshold")
_RUNS = Path("runs")


@dataclass(frozen=True)
class TrainingResult:
    folder: Path
    agent: Agent
    steps: int
    seconds: float  # of training alone
    curve: list[CurvePoint]
    results: list[Evaluation]  # against each baseline

    @property
    def policy_file(self) -> Path | None:
        """None if the algorithm returned an agent that no file can hold."""
        return file if (file := RunFolder(self.folder).policy).is_file() else None

    @property
    def plot(self) -> Path:
        return RunFolder(self.folder).plot


def train(
    algo: str | Callable[[Run], Any] | None = None,
    *,
    out: PathLike | None = None,
    resume: bool = False,
    rules: Rules | Mapping[str, Any] | None = None,
    config: PathLike | None = None,
    progress: Callable[[Progress], None] | None = None,
    **settings: Any,
) -> TrainingResult:
    """Train an agent, as `blitz train` does. `settings` outrank those in the TOML file `config`.

    Ctrl-C saves the run and raises KeyboardInterrupt.
    """
    given = gather(config, rules, settings if algo is None else settings | {"algo": algo})
    return execute(*open_run(given, out, resume), resume, progress)


def gather(config: PathLike | None, rules: Any, settings: Mapping[str, Any]) -> dict[str, Any]:
    house_rules = dataclasses.asdict(rules) if isinstance(rules, Rules) else rules
    from_file = {} if config is None else read_toml(config)
    return merge(from_file, {} if rules is None else {"rules": house_rules}, settings)


def open_run(
    config: Mapping[str, Any], out: PathLike | None, resume: bool, stem: str = ""
) -> tuple[Plan, RunFolder]:
    """The plan and the folder that a request means. A new default folder is made, empty."""
    config = merge(config)
    if out is None and not resume:
        return make_plan(config), RunFolder(claim_new(_default_path(config, stem), Path.mkdir))
    folder = RunFolder(_latest(_default_path(config, stem)) if out is None else user_path(out))
    if folder.path.exists() and not folder.path.is_dir():
        raise InputError(f"{folder.path} is a file, and a run needs a folder")
    if not resume:
        _refuse_if_taken(folder)
        return make_plan(config), folder
    stored = folder.read_config()
    if algorithm_name(config.get("algo")) == stored.get("algo"):
        stored["algo"] = config["algo"]  # a function that is given needs no importing
    if "device" in config:
        stored["device"] = config["device"]  # a checkpoint is the same on all of them
    if folder.would_start_over():
        raise InputError(
            f"The run in {folder.path} saved no checkpoint, so it would start over and replace "
            f"its policy. Choose another --out, or move {folder.policy.name} away."
        )
    advice = " (Resume from where you started the run, with the files that it names in place.)"
    with reworded(f"The settings in {folder.settings} no longer work: ", advice):
        plan = make_plan(stored)
    if found := difference(plan.to_dict(), make_plan(stored, config).to_dict()):
        raise InputError(f"The run in {folder.path} has {found}. It resumes with its own settings.")
    return plan, folder


def _refuse_if_taken(folder: RunFolder) -> None:
    if folder.is_taken():
        raise InputError(
            f"{folder.path} already holds a run. Go on with --resume, or choose another --out."
        )


def _default_path(config: Mapping[str, Any], stem: str) -> Path:
    players = Rules.from_dict(config["rules"]).players
    algo, seed = config.get("algo", RunSettings.algo), config.get("seed", RunSettings.seed)
    return _RUNS / re.sub(
        r"[^\w-]+", "-", f"{stem or algorithm_name(algo)}-{players}p-seed{seed}".lower()
    )


def _latest(path: Path) -> Path:
    """The last of runs/NAME, runs/NAME-2 and so on that holds a run."""
    present = itertools.takewhile(Path.exists, numbered(path))
    return [path, *(each for each in present if RunFolder(each).is_taken())][-1]


def execute(
    plan: Plan, folder: RunFolder, resume: bool, progress: Callable[[Progress], None] | None = None
) -> TrainingResult:
    for module in ("torch", "tensorboard", "matplotlib"):
        require(module, "train")
    from .plots import plot_curve

    config = plan.to_dict()
    with locked(folder.path):
        if not resume:
            _refuse_if_taken(folder)
            folder.write_config(config)
        metrics = folder.read_metrics()
        if metrics.get("finished") and folder.policy.is_file():
            with reworded(after=" (Delete it, and resuming makes it again.)"):
                agent, curve = blitz_agents.load(folder.path, plan.rules), metrics["curve"]
        else:
            agent, curve = _learn(Driver(plan, folder, progress), folder)
        seed, matches = derive_seed(plan.run.seed, "final results"), plan.run.eval_matches
        results = [
            blitz_agents.evaluate(agent, name, rules=plan.rules, matches=matches, seed=seed)
            for name in (_BASELINES if matches else ())
        ]
        plot_curve(curve, plan, folder.plot)
        folder.write_metrics(curve, finished=True, results=[each.to_dict() for each in results])
    return TrainingResult(folder.path, agent, curve[-1].steps, curve[-1].seconds, curve, results)


def _learn(driver: Driver, folder: RunFolder) -> tuple[Agent, list[CurvePoint]]:
    try:
        return driver.learn(), driver.curve
    except NotFiniteError:
        raise InputError(
            "Training diverged: the weights are no longer finite. Start a new run with a lower "
            "learning_rate, and a lower weight_decay if it has one."
        ) from None
    except require("torch", "train").OutOfMemoryError:
        raise TooLargeError(
            "The GPU ran out of memory. Start a new run with fewer games, a shorter rollout or "
            "smaller layers, or resume this one with another --device."
        ) from None
    except KeyboardInterrupt as stop:
        if folder.policy.is_file():
            stop.add_note(f"Stopped. The policy so far is {folder.policy}")
        if not folder.would_start_over():
            flags = f"--out {shlex.quote(str(folder.path))} --resume"
            stop.add_note(f"To go on, run this again with {flags}")
        raise
