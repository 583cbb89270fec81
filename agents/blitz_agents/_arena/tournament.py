"""Every agent against every other, on the same deals."""

import dataclasses
import functools
import itertools
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from blitz_common import InputError, PathLike, check_replaceable, checked_seed, require, whole
from blitz_common.jobs import Job, inside_job, open_runner, pack
from blitz_env import Rules
from blitz_env.internal import resolve_rules

from .._players.agent import FactoryAgent
from .._players.load import load
from .evaluate import MAX_MATCHES, evaluate
from .heat_map import heat_map
from .ratings import fit_ratings
from .statistics import win_interval

MAX_AGENTS = 64
MAX_MATCHES_IN_ALL = 10**9
_PICTURE_SUFFIXES = (".png", ".pdf", ".svg")

Interval = tuple[float, float]


@dataclass(frozen=True)
class Tournament:
    """Agents come best first. `win_rates[a][b]` is for one `a` among copies of `b`."""

    rules: Rules
    seed: int
    matches: int  # in each pairing
    fair_share: float
    ratings: dict[str, float]  # on Elo's scale, with a mean of zero
    rating_intervals: dict[str, Interval]  # 95%, as all intervals are
    win_rates: dict[str, dict[str, float]]
    intervals: dict[str, dict[str, Interval]]
    indistinguishable: list[tuple[str, str]]  # the interval of their ratings' gap holds zero
    versions: dict[str, str]  # each agent's full name, like threshold-v0

    def to_dict(self) -> dict[str, Any]:
        """The result as plain values, ready for JSON."""
        return dataclasses.asdict(self)

    def plot(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Draw the cross-play table as a heat map, in PNG, PDF or SVG."""
        self.check_plot(path, overwrite=overwrite)
        from blitz_common.figures import save

        title = f"{self.rules.players} players, {self.matches:,} matches a pairing"
        save(heat_map(self.win_rates, self.intervals, self.rules.players, title), Path(path))

    @staticmethod
    def check_plot(path: PathLike, *, overwrite: bool = False) -> None:
        """Raise now what `plot` would, before a long tournament is played for it."""
        if Path(path).suffix.lower() not in _PICTURE_SUFFIXES:
            raise InputError(f"A heat map's name ends in .png, .pdf or .svg, unlike {path}")
        check_replaceable(path, overwrite)
        require("matplotlib", "render")


def tournament(
    agents: Iterable[Any] | Mapping[str, Any],
    *,
    rules: Rules | None = None,
    matches: int = 10_000,
    seed: int | None = 0,
    workers: int | None = None,
    ray: str | None = None,
    **overrides: Any,
) -> Tournament:
    """Play `matches` of each agent among copies of each other one, and rate them all.

    `agents` is a list, or a dict from names to agents. Pairings run on every local core, in this
    process if `workers` is 1, or on the Ray cluster whose address is `ray`.
    """
    rules, seed = resolve_rules(rules, overrides, tournament), checked_seed(seed)
    sets = -(-whole("matches", matches, 1, MAX_MATCHES) // rules.players)
    specs = _by_name(agents, rules)
    names = sorted(specs)  # from here on, nothing knows the order they were given in
    loaded = [load(specs[name], rules) for name in names]
    pairs = pairings(len(names), rules.players)
    if len(pairs) * matches > MAX_MATCHES_IN_ALL:
        raise InputError(
            f"{len(pairs):,} pairings of {matches:,} matches are more than the "
            f"{MAX_MATCHES_IN_ALL:,} that a tournament may have"
        )

    # A factory's agent travels by name, and is made again where it plays.
    sent = [
        specs[name] if isinstance(agent, FactoryAgent) and isinstance(specs[name], str) else agent
        for name, agent in zip(names, loaded, strict=True)
    ]
    jobs = [pairing_job(sent[a], sent[b], rules, matches, seed) for a, b in pairs]
    titles = [f"{names[a]} against {names[b]}" for a, b in pairs]
    set_wins = np.empty((len(pairs), sets), np.int8)
    for index, wins in _play(jobs, titles, ray, workers):
        set_wins[index] = wins
    versions = {name: agent.name for name, agent in zip(names, loaded, strict=True)}
    return _summarise(versions, pairs, set_wins, rules, seed)


def _by_name(agents: Any, rules: Rules) -> dict[str, Any]:
    if isinstance(agents, Mapping):
        named = [(str(name), agent) for name, agent in agents.items()]
    else:
        listed = [agents] if isinstance(agents, str) or hasattr(agents, "act") else agents
        named = [
            (str(each) if isinstance(each, str | os.PathLike) else load(each, rules).name, each)
            for each in listed
        ]
    if not 2 <= len(named) <= MAX_AGENTS:
        raise InputError(
            f"A tournament needs at least two agents and at most {MAX_AGENTS}, not {len(named)}"
        )
    specs: dict[str, Any] = {}
    for name, agent in named:
        if name in specs:
            hint = " Pass a dict to give each a name." if hasattr(agent, "act") else ""
            raise InputError(f"The agent {name!r} is named twice.{hint}")
        specs[name] = agent
    return specs


def pairings(agents: int, players: int) -> list[tuple[int, int]]:
    """With two players, A among B is B among A, so it is played once."""
    choose = itertools.combinations if players == 2 else itertools.permutations
    return [(a, b) for a, b in choose(range(agents), 2)]


def pairing_job(agent: Any, opponent: Any, rules: Rules, matches: int, seed: int) -> Job:
    """A job that returns the agent's wins in each set."""
    modules = tuple(each.partition(":")[0] for each in (agent, opponent) if isinstance(each, str))
    return Job(functools.partial(_set_wins, agent, opponent, rules, matches, seed), modules)


def _set_wins(agent: Any, opponent: Any, rules: Rules, matches: int, seed: int) -> np.ndarray:
    return evaluate(agent, opponent, rules=rules, matches=matches, seed=seed)._set_wins


def _play(
    jobs: list[Job], titles: list[str], ray: str | None, workers: int | None
) -> Iterator[tuple[int, np.ndarray]]:
    if inside_job() or (ray is None and workers == 1):
        yield from enumerate(job.call() for job in jobs)
        return
    for title, job in zip(titles, jobs[:MAX_AGENTS], strict=False):  # these hold every agent
        try:
            pack(job)
        except Exception as error:
            raise InputError(
                f"{title} cannot be sent to another process ({error}). "
                "Name the agent as my_module:factory, or set workers to 1."
            ) from error
    with open_runner(ray, workers) as runner:
        for index, outcome in runner.run(jobs):
            if outcome.error:
                kind = ValueError if outcome.unexpected else InputError
                failure = kind(f"{titles[index]} failed. {outcome.error}")
                failure.add_note(outcome.details)
                raise failure
            yield index, outcome.value


def _summarise(
    versions: dict[str, str],
    pairs: list[tuple[int, int]],
    set_wins: np.ndarray,
    rules: Rules,
    seed: int,
) -> Tournament:
    names, players = list(versions), rules.players
    matches = set_wins.shape[1] * players
    fit = fit_ratings(pairs, set_wins, players)
    order = sorted(range(len(names)), key=lambda agent: -fit.values[agent])
    wins = dict(zip(pairs, set_wins, strict=True))
    if players == 2:
        wins |= {(b, a): players - each for (a, b), each in wins.items()}

    def table(measure: Any) -> dict[str, dict[str, Any]]:
        return {names[a]: {names[b]: measure(wins[a, b]) for b in order if b != a} for a in order}

    ratings, limits = fit.values.tolist(), fit.intervals.tolist()
    return Tournament(
        rules=rules,
        seed=seed,
        matches=matches,
        fair_share=1 / players,
        ratings={names[a]: ratings[a] for a in order},
        rating_intervals={names[a]: tuple(limits[a]) for a in order},
        win_rates=table(lambda each: int(each.sum()) / matches),
        intervals=table(lambda each: win_interval(each, players)),
        indistinguishable=[
            (names[a], names[b])
            for a, b in itertools.combinations(order, 2)
            if ratings[a] - ratings[b] <= fit.gap_margins[a, b]
        ],
        versions={names[a]: versions[names[a]] for a in order},
    )
