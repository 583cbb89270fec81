"""On the full game: wins against the suite's opponents, and a ranking by cross-play."""

import itertools
from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np

import blitz_agents

from ..._runs.train import TrainingResult
from ..inputs import COPIES
from ..markdown import figure, literal, square
from ..rows import Estimate, Findings, Point, Results, Run, Score, select
from ..seeds import over_seeds
from .measure import Measure, Workplace
from .meetings import Meeting, play_meetings
from .weakness import look_ahead

_ESTIMATE = ("seeds", "iqm", "low", "high", "interval_over")


class CrossPlay(Measure):
    name, sign, logarithmic = "win_rate", 1, False
    title, number = "Matches won", ".1%"
    columns: ClassVar = {
        "summary": ("trained_against",),
        "cross_play": ("opponent", *_ESTIMATE),
        "ranking": _ESTIMATE,
        "lookahead": _ESTIMATE,
    }

    @property
    def opponents(self) -> tuple[str, ...]:
        return self.suite.against

    def run_settings(self, players: int) -> dict[str, Any]:
        return super().run_settings(players) | {"against": self.opponents[0]}

    def scores(
        self, result: TrainingResult, players: int, agents: dict[str, str]
    ) -> dict[str, Score]:
        suite, scores = self.suite, {}
        for name, agent in agents.items():
            played = blitz_agents.evaluate(
                result.agent,
                agent,
                rules=suite.rules_for(players),
                matches=suite.matches,
                seed=suite.scoring_seed,
            )
            shown = name if COPIES in agent else played.opponent
            scores[name] = Score(opponent=shown, win_rate=played.win_rate, interval=played.interval)
        return scores

    def curve(self, result: TrainingResult) -> list[Point]:
        return [
            Point(steps=p.steps, seconds=p.seconds, win_rate=p.win_rate, interval=p.interval)
            for p in result.curve
        ]

    def compare(self, runs: list[Run], workplace: Workplace) -> Findings:
        saved = select(runs, has_policy=True)
        meetings, failures = play_meetings(self.suite, saved, workplace)
        lookahead, more_failures = look_ahead(self.suite, saved, workplace)
        failures += more_failures
        cross_play, ranking = [], []
        for players in self.suite.players:
            here = select(meetings, players=players)
            by_label = (select(here, algorithm=label) for label in self.suite.labels)
            ranked = sorted(map(_mean_by_seed, filter(None, by_label)), key=lambda row: -row.iqm)
            ranking += ranked
            for label, other in itertools.permutations([row.algorithm for row in ranked], 2):
                if met := select(here, algorithm=label, opponent=other):
                    cross_play.append(_mean_by_seed(met).replace(opponent=other))
        return Findings(
            cross_play=cross_play, ranking=ranking, lookahead=lookahead, failures=failures
        )

    def table(self, results: Results) -> list[list[str]]:
        against = (f"against {self.suite.versioned(name)}" for name in self.opponents)
        looks = ["look-ahead wins"] if self.suite.lookahead_matches else []
        rows = [["algorithm", "players", "seeds", "in cross-play", *against, *looks]]
        for row in select(results.summary, opponent=self.opponents[0]):
            where = {"algorithm": row.algorithm, "players": row.players}
            ranked = [*map(_text, select(results.ranking, **where))] or ["-"]
            scores = [*map(_text, select(results.summary, **where))]
            scores += [*map(_text, select(results.lookahead, **where))] or ["-"] * len(looks)
            rows.append([row.algorithm, str(row.players), str(row.seeds), *ranked, *scores])
        return rows

    def method(self) -> str:
        return (
            f"Its final agent played {self.suite.matches:,} matches against each opponent, from "
            "every seat, on deals that are the same for all runs and that training never saw. "
            "Its score is the share of matches won. The ranking is by cross-play: the share that "
            "it won against the other algorithms' policies, on average."
        )

    def sections(self, results: Results, players: int) -> Iterator[str]:
        yield f"The fair share is {1 / players:.1%}."
        if results.lookahead:
            yield (
                "The look-ahead plays one seat against a table of each policy, for "
                f"{self.suite.lookahead_matches:,} matches. What it wins above the fair share is a "
                "lower bound on that policy's exploitability, so less is better."
            )
        yield "### Cross-play"
        if cells := results.cross_play:
            against = "the column" if players == 2 else f"{players - 1} copies of the column"
            yield (
                f"Matches won by the row against {against}. Each run meets one run of the other "
                f"algorithm, for {self.suite.cross_play_matches:,} matches."
            )
            yield square({(cell.algorithm, str(cell.opponent)): _text(cell) for cell in cells})
            yield figure("cross-play", players, "The same table.")
        else:
            yield "There is none, since it needs the policies of two algorithms."
        for label in self.suite.labels:
            own = select(results.runs, algorithm=label)
            if missing := len(select(own, has_policy=False)):
                yield (
                    f"Not in the cross-play: {literal(label)}, in {missing} of {len(own)} runs. "
                    "Its agent is no network that a file can hold, so it cannot leave its job. "
                    "It was scored there against the suite's opponents."
                )

    def score_column(self, opponent: str) -> str:
        return f"against_{opponent}"

    def quantity(self, opponent: str) -> str:
        return f"matches won against {opponent}"

    def guides(self, results: Results, players: int) -> dict[str, float]:
        return {"fair share": 1 / players}


def _mean_by_seed(meetings: list[Meeting]) -> Estimate:
    """Of one algorithm's meetings. Those of one seed make one score."""
    by_seed = [select(meetings, seed=seed) for seed in dict.fromkeys(m.seed for m in meetings)]
    means = [float(np.mean([each.value for each in met])) for met in by_seed]
    interval = np.mean([each.interval for each in by_seed[0]], axis=0).tolist()
    return Estimate.parse(
        meetings[0].model_dump(exclude={"opponent"}) | over_seeds(means, interval)
    )


def _text(row: Estimate) -> str:
    marks = " †" * (row.interval_over == "deals") + " ‡" * bool(row.trained_against)
    return f"{row.iqm:.1%} ({100 * row.low:.1f}–{100 * row.high:.1f}){marks}"
