"""On a small game: exact exploitability, beside CFR's solution and the suite's baselines."""

from collections.abc import Iterator
from functools import partial
from typing import Any, ClassVar

import blitz_agents
from blitz_common.jobs import Job
from blitz_env import Rules

from ..._runs.clock import Clock
from ..._runs.folder import ExactPoint
from ..._runs.train import TrainingResult
from ..rows import Estimate, Failure, Findings, Point, Reference, Results, Run, Score
from .measure import Measure, Workplace

_BEST_RESPONSE, _CFR = "best response", "CFR"


class Exploitability(Measure):
    name, sign, logarithmic = "exploitability", -1, True
    title, number = "Exact exploitability, lower being better", ".4f"
    opponents = (_BEST_RESPONSE,)
    defaults: ClassVar = {"against": ("champion", "threshold", "greedy", "random")}
    columns: ClassVar = {
        "summary": ("samples",),
        "references": ("exploitability", "samples", "seconds"),
    }

    def run_settings(self, players: int) -> dict[str, Any]:
        own = {"episode": "round", "exact": True, "against": "threshold-v0"}
        return super().run_settings(players) | own

    def scores(
        self, result: TrainingResult, players: int, agents: dict[str, str]
    ) -> dict[str, Score]:
        """The curve's last point is the final agent's."""
        how = {"opponent": _BEST_RESPONSE, "samples": blitz_agents.load(result.agent).samples}
        return {_BEST_RESPONSE: Score.parse(dict(self.curve(result)[-1]) | how)}

    def curve(self, result: TrainingResult) -> list[Point]:
        exact = [(p, p.exploitability) for p in result.curve if isinstance(p, ExactPoint)]
        return [
            Point(steps=p.steps, seconds=p.seconds, exploitability=value, interval=(value, value))
            for p, value in exact
        ]

    def compare(self, runs: list[Run], workplace: Workplace) -> Findings:
        suite, store, inputs = self.suite, workplace.store, workplace.inputs
        rules = suite.rules_for(2)
        jobs = {_CFR: Job(partial(_solve, rules, suite.cfr_target))}
        for name in suite.against:
            agent = inputs.there(suite.versioned(name))
            jobs[name] = inputs.job(partial(_score, rules, name, agent), [name])
        scored, failures = store.read_references(), []
        if due := [name for name in jobs if name not in scored]:
            workplace.say(f"Scoring the references: {', '.join(due)}")
        for index, outcome in workplace.runner.run(jobs[name] for name in due):
            name = due[index]
            if outcome.error:
                failures.append(Failure(algorithm=name, players=2, seed="-", error=outcome.error))
            else:
                scored[name] = outcome.value
                store.write_references(scored)
        rows = sorted(scored.values(), key=lambda row: (row.exploitability, row.algorithm))
        return Findings(references=rows, failures=failures)

    def table(self, results: Results) -> list[list[str]]:
        rows = [["algorithm", "seeds", "exploitability", "moves"]]
        for row in results.summary:
            interval = f" ({row.low:.4f}–{row.high:.4f})" if row.interval_over == "seeds" else ""
            rows.append([row.algorithm, str(row.seeds), f"{row.iqm:.4f}{interval}", _moves(row)])
        for each in results.references:
            name = f"{self.suite.versioned(each.algorithm)} (reference)"
            rows.append([name, "-", f"{each.exploitability:.4f}", _moves(each)])
        return rows

    def method(self) -> str:
        return (
            "It trained on single rounds. Its score is the exact exploitability of its final "
            "agent: what a best response wins against it in a round, on average over the two "
            "seats. An equilibrium has 0. Agents are scored as they would be deployed, with their "
            "moves sampled or fixed."
        )

    def sections(self, results: Results, players: int) -> Iterator[str]:
        for row in results.references:
            if row.seconds is not None:
                yield f"CFR took {row.seconds:,.1f} seconds."

    def score_column(self, opponent: str) -> str:
        return self.name

    def quantity(self, opponent: str) -> str:
        return "exact exploitability"

    def guides(self, results: Results, players: int) -> dict[str, float]:
        """CFR's score is too near zero to share a scale with the others."""
        baselines = (row for row in results.references if row.algorithm != _CFR)
        return {row.algorithm: row.exploitability for row in baselines}


def _moves(row: Estimate | Reference) -> str:
    return "sampled" if row.samples else "fixed"


def _solve(rules: Rules, target: float) -> Reference:
    with Clock().watching() as clock:
        start = clock.now()
        value = blitz_agents.solve(rules, target=target).exploitability
        seconds = clock.now() - start
    return Reference(algorithm=_CFR, players=2, exploitability=value, samples=True, seconds=seconds)


def _score(rules: Rules, name: str, agent: str) -> Reference:
    found = blitz_agents.exploitability(agent, rules)
    return Reference(
        algorithm=name, players=2, exploitability=found.value, samples=found.samples, seconds=None
    )
