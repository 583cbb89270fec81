"""What learners on a small game are set beside: CFR's solution, and the suite's baselines."""

import functools
from collections.abc import Callable
from typing import Any

from blitz_agents import exploitability, solve
from blitz_common.jobs import Job, Runner
from blitz_env import Rules

from .._runs.clock import Clock
from .store import Store
from .suite import Suite
from .trial import travelling

CFR = "CFR"
Row = dict[str, Any]


def score_references(
    suite: Suite, store: Store, runner: Runner, say: Callable[[str], None]
) -> tuple[list[Row], list[Row]]:
    """A row for each, least exploitable first, and those that failed."""
    jobs = {CFR: Job(functools.partial(_solve, suite.rules, suite.shared.cfr_target))}
    for name in suite.shared.against:
        jobs[name] = travelling(functools.partial(_score, suite.rules), name, runner.shares_disk)
    scored, failures = store.read_references(), []
    if due := [name for name in jobs if name not in scored]:
        say(f"Scoring the references: {', '.join(due)}")
    for index, outcome in runner.run([jobs[name] for name in due]):
        if outcome.error:
            failures.append({"algorithm": due[index], "players": 2, "seed": "-"})
            failures[-1]["error"] = outcome.error
        else:
            scored[due[index]] = outcome.value
            store.write_references(scored)
    rows = [{"algorithm": name, "players": 2} | scored[name] for name in jobs if name in scored]
    return sorted(rows, key=lambda row: row["exploitability"]), failures


def _solve(rules: Rules, target: float) -> Row:
    with Clock().watching() as clock:
        start = clock.now()
        value = solve(rules, target=target).exploitability
        return {"exploitability": value, "samples": True, "seconds": clock.now() - start}


def _score(rules: Rules, agent: str) -> Row:
    result = exploitability(agent, rules)
    return {"exploitability": result.value, "samples": result.samples, "seconds": None}
