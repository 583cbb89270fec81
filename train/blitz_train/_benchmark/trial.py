"""The job that trains one agent and scores it, wherever it runs."""

import contextlib
import dataclasses
import functools
import random
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from blitz_agents import evaluate
from blitz_agents.internal import POLICY_FILES, SB3_PREFIX, Questioner, file_at, import_function
from blitz_common import derive_small_seed, require, user_path
from blitz_common.jobs import Job

from .._runs.folder import ExactPoint
from .._runs.plan import Plan
from .._runs.train import TrainingResult, execute, open_run
from .machine import describe_machine
from .suite import BEST_RESPONSE, Suite, Trial

_MAIN = "__main__"


@dataclass(frozen=True)
class Attachments:
    """What a job's settings name, and the process that runs it may not have."""

    files: dict[str, tuple[str, bytes]]  # by the text that names it: a file's name and content
    functions: dict[str, Callable[..., Any]]  # of the user's script or notebook, by name


def trial_job(suite: Suite, trial: Trial, folder: Path | None) -> Job:
    """A job that returns the run's record and its policy file. With no folder, it makes one."""
    work = functools.partial(
        _run, folder, suite.shared.matches, suite.scoring_seed, suite.opponents
    )
    gpus = int(trial.config["device"].startswith("cuda"))
    return travelling(work, [trial.config, list(suite.opponents)], bool(folder), gpus)


def travelling(work: Callable[[Any], Any], settings: Any, shares_disk: bool, gpus: int = 0) -> Job:
    """A job that calls `work(settings)`, and takes along the agents and functions they name."""
    texts = list(_texts(settings))
    files = {} if shares_disk else {text: file for text in texts if (file := _agent_file(text))}
    imports = [text.split(":") for text in texts if text.count(":") == 1]
    functions = {
        name: import_function(f"{_MAIN}:{name}") for module, name in imports if module == _MAIN
    }
    call = functools.partial(_unpack, work, settings, Attachments(files, functions))
    return Job(call, tuple(module for module, _ in imports), gpus)


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each)


@functools.lru_cache(maxsize=64)
def _read(path: Path, changed: int) -> bytes:
    """One copy for all the jobs that carry a file."""
    return path.read_bytes()


def _agent_file(text: str) -> tuple[str, bytes] | None:
    with contextlib.suppress(OSError, ValueError):  # most text is no file's name
        file = file_at(user_path(text.removeprefix(SB3_PREFIX)).absolute())
        if text and (text.startswith(SB3_PREFIX) or f"policy{file.suffix.lower()}" in POLICY_FILES):
            return file.name, _read(file, file.stat().st_mtime_ns)
    return None


def _replaced(value: Any, names: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _replaced(each, names) for key, each in value.items()}
    if isinstance(value, list):
        return [_replaced(each, names) for each in value]
    return names.get(value, value)


def _unpack(work: Callable[[Any], Any], settings: Any, attachments: Attachments) -> Any:
    """Do the work, with the settings naming this machine's copies."""
    vars(sys.modules[_MAIN]).update(attachments.functions)
    with tempfile.TemporaryDirectory(prefix="blitz-") as scratch:
        names = {}
        for number, (text, (name, content)) in enumerate(attachments.files.items()):
            copy = Path(scratch, f"{number}-{name}")
            copy.write_bytes(content)
            names[text] = f"{SB3_PREFIX}{copy}" if text.startswith(SB3_PREFIX) else str(copy)
        return work(_replaced(settings, names))


def _start_afresh(seed: int) -> None:
    """Make a run the same whatever this process did before, and keep loading off its clock."""
    torch = require("torch", "train")
    torch.set_num_threads(1)
    torch.optim.Adam([torch.zeros(1, requires_grad=True)])
    for reseed in (random.seed, np.random.seed, torch.manual_seed):
        reseed(derive_small_seed(seed, "global generators"))


def _run(
    folder: Path | None, matches: int, seed: int, names: tuple[str, ...], settings: list[Any]
) -> tuple[dict[str, Any], tuple[str, bytes] | None]:
    config, opponents = settings
    with contextlib.ExitStack() as stack:
        folder = folder or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="blitz-")))
        plan, files = open_run(config, folder, resume=False)
        _start_afresh(plan.run.seed)
        result = execute(plan, files, resume=False)
        policy = (file.name, file.read_bytes()) if (file := result.policy_file) else None
        if plan.run.exact:
            scores = _exact_scores(result)
        else:
            by_name = dict(zip(names, opponents, strict=True))
            scores = _win_rates(result, plan, by_name, matches, seed)
    record = {
        "steps": result.steps,
        "seconds": result.seconds,
        **scores,
        "has_policy": policy is not None,
        "machine": describe_machine(),
    }
    return record, policy


def _win_rates(
    result: TrainingResult, plan: Plan, opponents: dict[str, str], matches: int, seed: int
) -> dict[str, Any]:
    scores = {}
    for name, opponent in opponents.items():
        score = evaluate(result.agent, opponent, rules=plan.rules, matches=matches, seed=seed)
        scores[name] = {key: getattr(score, key) for key in ("opponent", "win_rate", "interval")}
        if opponent != name:  # it played as a copy, whose path means nothing elsewhere
            scores[name]["opponent"] = name
    return {"scores": scores, "curve": [dataclasses.asdict(point) for point in result.curve]}


def _exact_scores(result: TrainingResult) -> dict[str, Any]:
    """The curve's last point is the final agent's. An exact figure is its own interval."""
    curve = [
        {"steps": point.steps, "seconds": point.seconds} | _exactly(point.exploitability)
        for point in result.curve
        if isinstance(point, ExactPoint)
    ]
    how = {"opponent": BEST_RESPONSE, "samples": Questioner(result.agent).samples}
    return {"scores": {BEST_RESPONSE: how | _exactly(curve[-1]["exploitability"])}, "curve": curve}


def _exactly(value: float) -> dict[str, Any]:
    return {"exploitability": value, "interval": (value, value)}
