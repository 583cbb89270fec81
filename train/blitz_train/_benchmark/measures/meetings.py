"""Trained policies against each other, seed against seed."""

from pathlib import Path

import blitz_agents
from blitz_agents.internal import pairing_job, pairings, win_interval
from blitz_common import reworded

from ..rows import Failure, Reading, Run, Where, select
from ..store import DELETE_TO_REDO
from ..suite import Suite
from .measure import Workplace

_JOBS_BETWEEN_SAVES = 16


class Meeting(Reading, Where):
    """How one run did among copies of another algorithm's run."""

    seed: int
    opponent: str


def play_meetings(
    suite: Suite, runs: list[Run], workplace: Workplace
) -> tuple[list[Meeting], list[Failure]]:
    store, failures = workplace.store, []
    with reworded(after=DELETE_TO_REDO):
        policies = {run.folder: blitz_agents.load(store.path / run.folder) for run in runs}
    pairs = {f"{Path(a.folder).name} {Path(b.folder).name}": (a, b) for a, b in _pairs(runs)}
    played = store.read_pairings()
    if due := [key for key in pairs if key not in played]:
        workplace.say(f"Playing {len(due):,} pairings of trained policies")
    deals = suite.cross_play_matches, suite.scoring_seed
    jobs = (
        pairing_job(policies[a.folder], policies[b.folder], suite.rules_for(a.players), *deals)
        for a, b in map(pairs.__getitem__, due)
    )
    for count, (index, outcome) in enumerate(workplace.runner.run(jobs), 1):
        a, b = pairs[due[index]]
        if outcome.error:
            error = f"Against {b.algorithm}: {outcome.error}"
            failures.append(Failure.parse(dict(a) | {"folder": None, "error": error}))
        else:
            rate, interval = (
                outcome.value.mean() / a.players,
                win_interval(outcome.value, a.players),
            )
            played[due[index]] = Reading(win_rate=rate, interval=interval)
        if count % _JOBS_BETWEEN_SAVES == 0 or count == len(due):
            store.write_pairings(played)

    meetings = []
    for key, (a, b) in pairs.items():
        if score := played.get(key):
            meetings.append(_meeting(a, b, score.value, *score.interval))
            if a.players == 2:
                low, high = score.interval
                meetings.append(_meeting(b, a, 1 - score.value, 1 - high, 1 - low))
    return meetings, failures


def _meeting(run: Run, other: Run, win_rate: float, low: float, high: float) -> Meeting:
    result = {"opponent": other.algorithm, "win_rate": win_rate, "interval": (low, high)}
    return Meeting.parse(dict(run) | result)


def _pairs(runs: list[Run]) -> list[tuple[Run, Run]]:
    """Each run meets one run of every other algorithm, so a cell's scores are independent."""
    pairs: list[tuple[Run, Run]] = []
    for players in sorted({run.players for run in runs}):
        here = select(runs, players=players)
        groups = [select(here, algorithm=label) for label in sorted({r.algorithm for r in here})]
        for a, b in pairings(len(groups), players):
            pairs += zip(groups[a], groups[b], strict=False)
    return pairs
