"""A training run from start to end: its folder, the algorithm, Ctrl-C and the results."""

import contextlib
import dataclasses
import itertools
import re
import signal
import threading
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import blitz_agents
from blitz_agents import Agent, Evaluation
from blitz_env import Rules
from blitz_env._checks import require
from blitz_env._files import PathLike, user_path
from blitz_env._rules import rules_from_file
from blitz_env._seeds import derive_seed

from ._algorithms import find_algorithm
from ._folder import CurvePoint, RunFolder, locked
from ._plan import Plan, RunSettings, make_plan, merge
from ._run import Progress, Run, Stopped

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


def train(
    algo: str | None = None,
    *,
    out: PathLike | None = None,
    resume: bool = False,
    rules: Rules | Mapping[str, Any] | None = None,
    **settings: Any,
) -> TrainingResult:
    """Train an agent, as `blitz train` does. `settings` are the keys of its config file.

    Ctrl-C saves the run and raises KeyboardInterrupt.
    """
    house_rules = dataclasses.asdict(rules) if isinstance(rules, Rules) else rules
    given = {} if rules is None else {"rules": house_rules}
    config = merge(given, settings, {} if algo is None else {"algo": algo})
    plan, folder = open_run(config, out, resume)
    return execute(plan, folder, resume)


def open_run(
    config: Mapping[str, Any], out: PathLike | None, resume: bool, stem: str = ""
) -> tuple[Plan, RunFolder]:
    """The plan and the folder that a request means. Writes nothing."""
    config = merge(config)
    folder = RunFolder(_default_folder(config, resume, stem) if out is None else user_path(out))
    if folder.path.exists() and not folder.path.is_dir():
        raise ValueError(f"{folder.path} is a file, and a run needs a folder")
    if not resume:
        _refuse_if_taken(folder)
        return make_plan(config), folder
    stored = folder.read_config()
    if folder.would_start_over():
        raise ValueError(
            f"The run in {folder.path} saved no checkpoint, so it would start over and replace "
            f"its policy. Choose another --out, or move {folder.policy.name} away."
        )
    try:
        plan = make_plan(stored)
    except ValueError as error:
        raise ValueError(
            f"The settings in {folder.settings} no longer work: {error} "
            "(Resume from where you started the run, with the files that it names in place.)"
        ) from None
    asked = make_plan(stored, config)
    old, new = (_flat(each.to_dict()) for each in (plan, asked))
    if changed := [key for key in old | new if old.get(key) != new.get(key)]:
        key = changed[0]
        raise ValueError(
            f"The run in {folder.path} has {key} = {old.get(key)!r}, not {new.get(key)!r}. "
            "A run resumes with its own settings."
        )
    return plan, folder


def _flat(config: dict[str, Any]) -> dict[str, Any]:
    rules, options = config.pop("rules"), config.pop("options")
    return config | rules | {f"options.{name}": value for name, value in options.items()}


def _refuse_if_taken(folder: RunFolder) -> None:
    if folder.is_taken():
        raise ValueError(
            f"{folder.path} already holds a run. Go on with --resume, or choose another --out."
        )


def _default_folder(config: Mapping[str, Any], resume: bool, stem: str) -> Path:
    """The first free one of runs/NAME, runs/NAME-2 and so on; for resuming, the last taken."""
    players = rules_from_file(config["rules"]).players
    algo, seed = config.get("algo", RunSettings.algo), config.get("seed", RunSettings.seed)
    name = re.sub(r"[^\w-]+", "-", f"{stem or algo}-{players}p-seed{seed}".lower())
    latest = _RUNS / name
    for number in itertools.count(1):
        path = _RUNS / (name if number == 1 else f"{name}-{number}")
        if not RunFolder(path).is_taken():
            break
        latest = path
    return latest if resume else path


def execute(
    plan: Plan, folder: RunFolder, resume: bool, progress: Progress | None = None
) -> TrainingResult:
    for module in ("torch", "tensorboard", "matplotlib"):
        require(module, "train")
    from ._plots import plot_curve

    config = plan.to_dict()
    with locked(folder.path):
        if not resume:
            _refuse_if_taken(folder)
            folder.write_config(config)
        metrics = folder.read_metrics()
        if metrics.get("finished") and folder.policy.is_file():
            agent, curve = _finished_agent(plan, folder), metrics["curve"]
        else:
            agent, curve = _learn(plan, folder, progress)
        seed, matches = derive_seed(plan.run.seed, "final results"), plan.run.eval_matches
        results = [
            blitz_agents.evaluate(agent, name, rules=plan.rules, matches=matches, seed=seed)
            for name in (_BASELINES if matches else ())
        ]
        plot_curve(curve, plan, folder.plot)
        folder.write_metrics(curve, finished=True, results=[each.to_dict() for each in results])
    return TrainingResult(folder.path, agent, curve[-1].steps, curve[-1].seconds, curve, results)


def _finished_agent(plan: Plan, folder: RunFolder) -> Agent:
    try:
        return blitz_agents.load(folder.path, plan.rules)
    except ValueError as error:
        raise ValueError(f"{error} (Delete it, and resuming makes it again.)") from None


def _learn(
    plan: Plan, folder: RunFolder, progress: Progress | None
) -> tuple[Agent, list[CurvePoint]]:
    algorithm = find_algorithm(plan.run.algo)
    run = Run(plan, folder, progress)
    try:
        with _stopping_gently(run):
            return run._finish(algorithm.train(run)), run._curve
    except Stopped:
        raise KeyboardInterrupt from None
    finally:
        run._log.close()


@contextlib.contextmanager
def _stopping_gently(run: Run) -> Iterator[None]:
    """The first Ctrl-C or SIGTERM stops the run at its next report, and a second stops it now.

    A user's algorithm that has yet to report may never do so, and is stopped at once.
    """

    def ask_to_stop(*_: Any) -> None:
        if run._stop_asked or not (run._built_in or run.steps_done):
            raise KeyboardInterrupt
        run._stop_asked = True

    in_main_thread = threading.current_thread() is threading.main_thread()
    stops = (signal.SIGINT, signal.SIGTERM) if in_main_thread else ()
    before = {stop: signal.signal(stop, ask_to_stop) for stop in stops}
    try:
        yield
    finally:
        for stop, handler in before.items():
            signal.signal(stop, handler or signal.SIG_DFL)
