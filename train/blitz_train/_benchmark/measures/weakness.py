"""How much the look-ahead wins against each trained policy."""

from functools import partial
from pathlib import Path

import blitz_agents
from blitz_agents.internal import Player
from blitz_common.jobs import Job

from ..rows import Estimate, Failure, Reading, Run, select
from ..seeds import over_seeds
from ..suite import Suite
from .measure import Workplace


def look_ahead(
    suite: Suite, runs: list[Run], workplace: Workplace
) -> tuple[list[Estimate], list[Failure]]:
    """Its scores are kept with the pairings, so a finished folder can gain this column."""
    store, matches = workplace.store, suite.lookahead_matches
    keyed = {f"{Path(run.folder).name} lookahead-{matches}": run for run in runs if matches}
    played, failures = store.read_pairings(), []
    folders = {key: store.path / run.folder for key, run in keyed.items() if key not in played}
    policies = {key: blitz_agents.load(folder) for key, folder in folders.items()}
    if due := [key for key, policy in policies.items() if policy.can_be_read]:
        workplace.say(f"Looking ahead against {len(due):,} trained policies")
    jobs = (Job(partial(_wins, policies[key], suite, keyed[key].players)) for key in due)
    for index, outcome in workplace.runner.run(jobs):
        if outcome.error:
            error = {"folder": None, "error": f"Looking ahead: {outcome.error}"}
            failures.append(Failure.parse(dict(keyed[due[index]]) | error))
        else:
            played[due[index]] = outcome.value
            store.write_pairings(played)
    rows = []
    for players in suite.players:
        for label in suite.labels:
            own = select(runs, players=players, algorithm=label)
            if wins := [played[key] for key in keyed if keyed[key] in own and key in played]:
                figures = over_seeds([each.value for each in wins], wins[0].interval)
                rows.append(Estimate(algorithm=label, players=players, **figures))
    return rows, failures


def _wins(policy: Player, suite: Suite, players: int) -> Reading:
    found = blitz_agents.local_best_response(
        policy,
        rules=suite.rules_for(players),
        matches=suite.lookahead_matches,
        seed=suite.scoring_seed,
        episode="match",
    )
    return Reading(win_rate=found.win_rate, interval=found.interval)
