"""Trained policies against each other, seed against seed."""

import hashlib
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

from blitz_agents import Agent, Policy
from blitz_agents.internal import pairing_job, pairings, read_network, win_interval
from blitz_common import reworded
from blitz_common.jobs import Runner

from .store import Store
from .suite import Suite, Trial

Cell = tuple[int, str, str]  # the table size, the lone algorithm, and its opponent
_JOBS_BETWEEN_SAVES = 16


def play_cross(
    suite: Suite, store: Store, trials: list[Trial], runner: Runner, say: Callable[[str], None]
) -> tuple[dict[Cell, list[dict[str, Any]]], list[dict[str, Any]]]:
    """Each cell's scores, one for each pair of runs, and the pairings that failed."""
    with reworded(after=" (Delete the file to make that run again.)"):
        policies = {trial.key: read_network(store.policy(trial)) for trial in trials}
    # Named by their weights, so that a run made again is played again.
    digests = {trial.key: _digest(policies[trial.key], store.policy(trial)) for trial in trials}
    meetings = {
        f"{a.key} {digests[a.key]} {b.key} {digests[b.key]}": (a, b) for a, b in _meetings(trials)
    }
    played = {key: score for key, score in store.read_pairings().items() if key in meetings}
    due, failures = [key for key in meetings if key not in played], []
    jobs = [
        pairing_job(
            policies[a.key],
            policies[b.key],
            suite.rules_for(a.players),
            suite.shared.cross_play_matches,
            suite.scoring_seed,
        )
        for a, b in map(meetings.__getitem__, due)
    ]
    if jobs:
        say(f"Playing {len(jobs):,} pairings of trained policies")
    for count, (index, outcome) in enumerate(runner.run(jobs), 1):
        a, b = meetings[due[index]]
        if outcome.error:
            where = {"algorithm": a.label, "players": a.players, "seed": a.seed}
            failures.append(where | {"error": f"Against {b.label}: {outcome.error}"})
        else:
            played[due[index]] = {
                "win_rate": float(outcome.value.mean()) / a.players,
                "interval": win_interval(outcome.value, a.players),
            }
        if count % _JOBS_BETWEEN_SAVES == 0 or count == len(jobs):
            store.write_pairings(played)

    cells: dict[Cell, list[dict[str, Any]]] = defaultdict(list)
    for key, (a, b) in meetings.items():
        if score := played.get(key):
            cells[a.players, a.label, b.label].append(score | {"seed": a.seed})
            if a.players == 2:
                low, high = score["interval"]
                mirrored = {"win_rate": 1 - score["win_rate"], "interval": (1 - high, 1 - low)}
                cells[a.players, b.label, a.label].append(mirrored | {"seed": b.seed})
    return cells, failures


def _digest(agent: Agent, file: Path) -> str:
    if not isinstance(agent, Policy):
        return hashlib.sha256(file.read_bytes()).hexdigest()[:16]
    weights = b"".join(array.tobytes() for layer in agent.layers for array in layer)
    return hashlib.sha256(weights).hexdigest()[:16]


def _meetings(trials: list[Trial]) -> list[tuple[Trial, Trial]]:
    """Each run meets one run of every other algorithm, so a cell's scores are independent."""
    meetings: list[tuple[Trial, Trial]] = []
    for players in sorted({trial.players for trial in trials}):
        here = [trial for trial in trials if trial.players == players]
        labels = sorted({trial.label for trial in here})
        runs = [[trial for trial in here if trial.label == label] for label in labels]
        for a, b in pairings(len(labels), players):
            meetings += zip(runs[a], runs[b], strict=False)
    return meetings
