"""From the runs' records to the rows of the report's tables."""

import itertools
from collections.abc import Iterator

import numpy as np

import blitz_agents
from blitz_agents.internal import full_name, other_games, policy_file_of
from blitz_common import made_for_notes

from .._runs.origins import texts_in
from .measures import Measure
from .rows import Comparison, CurveEstimate, Estimate, Findings, Point, Results, Run, select
from .seeds import chance_of_beating, interquartile_mean, over_seeds
from .suite import Suite


def summarise(measure: Measure, runs: list[Run], findings: Findings) -> Results:
    suite, summary, curves, comparisons = measure.suite, [], [], []
    for players in suite.players:
        ranking = [row.algorithm for row in select(findings.ranking, players=players)]
        groups = _best_first(measure, select(runs, players=players), ranking)
        summary += [_estimate(measure, own, name) for own in groups for name in measure.opponents]
        curves += [point for own in groups for point in _curve(own)]
        comparisons += [_comparison(measure, *pair) for pair in itertools.permutations(groups, 2)]
    plans = {entry.label: measure.plan(entry, suite.players[0]) for entry in suite.algorithms}
    return Results(
        suite=suite,
        scoring_seed=suite.scoring_seed,
        measure=measure.name,
        opponents=list(measure.opponents),
        critic_peeks={label: plan.critic_peeks for label, plan in plans.items()},
        other_games=list(dict.fromkeys(_other_games(suite))),
        summary=summary,
        curves=curves,
        comparisons=comparisons,
        runs=runs,
        **dict(findings),
    )


def _other_games(suite: Suite) -> Iterator[str]:
    for rules in map(suite.rules_for, suite.players):
        opponents = (blitz_agents.load(suite.versioned(name), rules) for name in suite.against)
        yield from made_for_notes(other_games(opponents, rules), rules)


def _trained_against(suite: Suite, label: str, opponent: str) -> bool:
    """Whether an algorithm's `opponents` setting names this one, in any spelling."""

    def identity(name: str) -> object:
        file = policy_file_of(name)
        return file.resolve() if file else full_name(suite.versioned(name)) or name

    options = select(suite.algorithms, label=label)[0].options
    met = texts_in(options.get("opponents")) if options.get("opponent_share", 1) else ()
    return identity(opponent) in map(identity, met)


def _best_first(measure: Measure, runs: list[Run], ranking: list[str]) -> list[list[Run]]:
    """Each algorithm's runs: by the measure's ranking, and then by the first score."""

    def place(own: list[Run]) -> tuple[int, float]:
        label = own[0].algorithm
        return [*ranking, label].index(label), -float(interquartile_mean(_merits(measure, own)))

    groups = (select(runs, algorithm=label) for label in measure.suite.labels)
    return sorted(filter(None, groups), key=place)


def _merits(measure: Measure, runs: list[Run]) -> list[float]:
    """Each run's first score, with more being better."""
    return [measure.sign * run.scores[measure.opponents[0]].value for run in runs]


def _estimate(measure: Measure, runs: list[Run], opponent: str) -> Estimate:
    scores = [run.scores[opponent] for run in runs]
    return Estimate(
        algorithm=runs[0].algorithm,
        players=runs[0].players,
        opponent=opponent,
        samples=any(score.samples for score in scores) or scores[0].samples,
        trained_against=_trained_against(measure.suite, runs[0].algorithm, opponent) or None,
        **over_seeds([score.value for score in scores], scores[0].interval),
    )


def _comparison(measure: Measure, ours: list[Run], theirs: list[Run]) -> Comparison:
    chance, (low, high) = chance_of_beating(_merits(measure, ours), _merits(measure, theirs))
    found = {"opponent": theirs[0].algorithm, "chance": chance, "low": low, "high": high}
    return Comparison.parse(dict(ours[0]) | found)


def _curve(runs: list[Run]) -> Iterator[CurveEstimate]:
    """Every seed's curve, read at the steps of the one with most points."""

    def read(curve: list[Point], steps: int) -> list[float]:
        columns = np.transpose([(point.seconds, point.value, *point.interval) for point in curve])
        return [np.interp(steps, [point.steps for point in curve], each) for each in columns]

    for point in max((run.curve for run in runs), key=len):
        seconds, values, lows, highs = np.transpose([read(run.curve, point.steps) for run in runs])
        at = {"steps": point.steps, "seconds": seconds.mean()}
        yield CurveEstimate.parse(dict(runs[0]) | at | over_seeds(values, (lows[0], highs[0])))
