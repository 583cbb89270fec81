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
from blitz_agents.internal import NEWEST_CHAMPION, choose_game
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
from blitz_env import Rules

from .._algorithms import algorithm_name
from .._algorithms.run import Run
from .driver import Driver, Progress
from .folder import CurvePoint, Metrics, RunFolder, RunRecord, locked
from .origins import record_origins
from .plan import DEFAULT_ALGORITHM, Plan, difference, make_plan, merge, parse_plan, read_toml

_BASELINES = ("random-v0", "greedy-v0", "threshold-v0", "champion")
RUNS = Path("runs")


@dataclass(frozen=True)
class TrainingResult:
    folder: Path
    agent: Agent
    steps: int
    seconds: float  # of training alone
    curve: list[CurvePoint]
    results: list[Evaluation]  # against each baseline
    export_error: str | None = None  # why no policy file holds a network

    @property
    def policy_file(self) -> Path | None:
        """None if the algorithm returned an agent that no file can hold."""
        return file if (file := RunFolder(self.folder).policy).is_file() else None

    @property
    def agent_files(self) -> list[Path]:
        """The policy file, or else the files that keep such an agent's weights."""
        return RunFolder(self.folder).agent_files()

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
    config: Mapping[str, Any],
    out: PathLike | None,
    resume: bool,
    defaults: Mapping[str, Any] | None = None,
    stem: str = "",
) -> tuple[Plan, RunFolder]:
    """The plan and the folder that a request means. A new default folder is made, empty.

    `defaults` are those of a new run, where a resumed one has its stored settings.
    """
    if resume:
        path = out or _latest(_default_path(_new_config(defaults, config), stem))
        folder = RunFolder(user_path(path))
        return _resumed_plan(merge(config), folder).on_this_machine(), folder
    plan = make_plan(fresh := _new_config(defaults, config)).on_this_machine()
    if out is None:
        return plan, RunFolder(claim_new(_default_path(fresh, stem), Path.mkdir))
    _refuse_if_taken(folder := RunFolder(user_path(out)))
    return plan, folder


def _new_config(defaults: Mapping[str, Any] | None, config: Mapping[str, Any]) -> dict[str, Any]:
    """Rules that are not named are those of the first of the run's agents that has a game."""
    given = merge(defaults or {}, config)
    game = choose_game(([name] for name in parse_plan(given).agents), None, {}, train)
    return merge({"rules": dataclasses.asdict(game)}, given)


def _resumed_plan(config: dict[str, Any], folder: RunFolder) -> Plan:
    stored = dict(folder.read_record().config)
    if algorithm_name(config.get("algo")) == stored["algo"]:
        stored["algo"] = config["algo"]  # a function that is given needs no importing
    if "device" in config:
        stored["device"] = config["device"]  # a checkpoint is the same on all of them
    if folder.would_start_over():
        raise InputError(
            f"The run in {folder.path} saved no checkpoint, so it would start over and replace its "
            f"agent. Choose another --out, or move {folder.agent_files()[0].name} away."
        )
    advice = " (Resume from where you started the run, with the files that it names in place.)"
    with reworded(f"The settings in {folder.settings} no longer work: ", advice):
        plan = parse_plan(stored)
        plan.with_agents(folder.frozen).check()
    if found := difference(plan.to_dict(), parse_plan(stored, config).to_dict()):
        raise InputError(f"The run in {folder.path} has {found}. It resumes with its own settings.")
    return plan


def _refuse_if_taken(folder: RunFolder) -> None:
    if folder.path.is_file():
        raise InputError(f"{folder.path} is a file, and a run needs a folder")
    if folder.is_taken():
        raise InputError(
            f"{folder.path} already holds a run. Go on with --resume, or choose another --out."
        )


def _default_path(config: Mapping[str, Any], stem: str) -> Path:
    players = Rules.from_dict(config["rules"]).players
    algo, seed = config.get("algo", DEFAULT_ALGORITHM), config.get("seed", 0)
    return RUNS / re.sub(
        r"[^\w-]+", "-", f"{stem or algorithm_name(algo)}-{players}p-seed{seed}".lower()
    )


def _latest(path: Path) -> Path:
    """The last of runs/NAME, runs/NAME-2 and so on that holds a run."""
    present = itertools.takewhile(Path.exists, numbered(path))
    return [path, *(each for each in present if RunFolder(each).is_taken())][-1]


def require_training() -> None:
    for module in ("torch", "tensorboard", "matplotlib"):
        require(module, "train")


def execute(
    plan: Plan, folder: RunFolder, resume: bool, progress: Callable[[Progress], None] | None = None
) -> TrainingResult:
    require_training()
    from .._algorithms.isolation import isolated
    from .plots import plot_curve

    with locked(folder.path), isolated(plan.run.device):
        if not resume:
            _refuse_if_taken(folder)
            record = RunRecord(config=plan.to_dict(), champion=NEWEST_CHAMPION, view=plan.view)
            record.write(folder.settings)
        record_origins(plan, folder)
        agent: Agent
        export_error = None
        if folder.is_finished():
            with reworded(after=" (Delete it, and resuming makes it again.)"):
                agent = blitz_agents.load(folder.path, plan.rules)
            metrics = folder.read_metrics()
        else:
            driver = Driver(plan, folder, progress)
            agent, export_error = _learn(driver, folder), driver.export_error
            (metrics := Metrics(curve=driver.curve, finished=True)).write(folder.metrics)
        seed, matches = derive_seed(plan.run.seed, "final results"), plan.run.eval_matches
        results = [
            blitz_agents.evaluate(agent, name, rules=plan.rules, matches=matches, seed=seed)
            for name in map(folder.frozen, _BASELINES if matches else ())
        ]
        metrics.replace(results=[each.to_dict() for each in results]).write(folder.metrics)
        plot_curve(metrics.curve, plan, folder.plot)
    curve = metrics.curve
    steps, seconds = curve[-1].steps, curve[-1].seconds
    return TrainingResult(folder.path, agent, steps, seconds, curve, results, export_error)


def _learn(driver: Driver, folder: RunFolder) -> Agent:
    try:
        return driver.learn()
    except NotFiniteError:
        raise InputError(
            "Training diverged: the weights are no longer finite. Start a new run with a lower "
            "learning_rate, and a lower weight_decay if it has one."
        ) from None
    except require("torch", "train").OutOfMemoryError:
        raise InputError(
            "The GPU ran out of memory. Start a new run with fewer games, a shorter rollout or "
            "smaller layers, or resume this one with another --device."
        ) from None
    except KeyboardInterrupt as stop:
        if files := folder.agent_files():
            stop.add_note(f"Stopped. The agent so far is in {files[0]}")
        if not folder.would_start_over():
            flags = f"--out {shlex.quote(str(folder.path))} --resume"
            stop.add_note(f"To go on, run this again with {flags}")
        raise
