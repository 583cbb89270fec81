"""The job that trains one agent and scores it, wherever it runs."""

import functools
import random
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from blitz_common import derive_small_seed, require
from blitz_common.jobs import Job

from .._runs.train import train
from .inputs import Inputs, texts_of
from .machine import describe_machine
from .measures import Measure
from .rows import Record
from .suite import Trial


def trial_job(measure: Measure, trial: Trial, inputs: Inputs, folder: Path | None) -> Job:
    """A job that returns the run's record and its policy file. With no folder, it makes one."""
    suite, entry = measure.suite, trial.entry
    config = inputs.there(measure.plan(entry, trial.players).to_dict() | {"seed": trial.seed})
    opponents = {name: inputs.there(suite.versioned(name)) for name in suite.against}
    work = functools.partial(_run, measure, trial.players, config, opponents, folder)
    return inputs.job(work, texts_of(suite.against, [entry]), int(entry.device.startswith("cuda")))


def _run(
    measure: Measure,
    players: int,
    config: dict[str, Any],
    opponents: dict[str, str],
    folder: Path | None,
) -> tuple[Record, tuple[str, bytes] | None]:
    _start_afresh(config["seed"])
    with tempfile.TemporaryDirectory(prefix="blitz-") as scratch:
        result = train(out=folder or scratch, **config)
        policy = (file.name, file.read_bytes()) if (file := result.policy_file) else None
        record = Record(
            steps=result.steps,
            seconds=result.seconds,
            scores=measure.scores(result, players, opponents),
            curve=measure.curve(result),
            has_policy=policy is not None,
            machine=describe_machine(),
        )
    return record, policy


def _start_afresh(seed: int) -> None:
    """Make a run the same whatever this process did before, and keep loading off its clock."""
    torch = require("torch", "train")
    torch.set_num_threads(1)
    torch.optim.Adam([torch.zeros(1, requires_grad=True)])
    for reseed in (random.seed, np.random.seed, torch.manual_seed):
        reseed(derive_small_seed(seed, "global generators"))
