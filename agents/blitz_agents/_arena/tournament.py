"""Every agent against every other, on the same deals."""

import dataclasses
import functools
import itertools
import math
import multiprocessing
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from blitz_common import InputError, PathLike, check_writable, checked_seed, require, whole
from blitz_common.jobs import Job, Outcome, inside_job, open_runner
from blitz_common.origins import module_files, modules_in_pickle
from blitz_common.threads import MAX_THREADS, share_tasks, usable_cores
from blitz_env import Rules

from .._players.adapted import is_agent
from .._players.agent import Player
from .._players.game import other_games
from .._players.load import load
from .._players.own_game import choose_game
from .evaluate import MAX_MATCHES, evaluate
from .heat_map import heat_map
from .playing import GAMES_IN_A_PART, one_thread_each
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
    made_for: dict[str, Rules]  # by name, for each agent that was made for another game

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
        check_writable(path, overwrite)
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

    `agents` is a list, or a dict from names to agents. Without `rules`, the game is their own.
    Pairings run on `workers` local cores, by default all, or on the Ray cluster at `ray`.
    """
    specs, seed = _by_name(agents), checked_seed(seed)
    names = sorted(specs)  # from here on, nothing knows the order they were given in
    rules = choose_game([map(specs.get, names)], rules, overrides, tournament)
    sets = -(-whole("matches", matches, 1, MAX_MATCHES) // rules.players)
    loaded = [load(specs[name], rules) for name in names]
    pairs = pairings(len(names), rules.players)
    if len(pairs) * matches > MAX_MATCHES_IN_ALL:
        raise InputError(
            f"{len(pairs):,} pairings of {matches:,} matches are more than the "
            f"{MAX_MATCHES_IN_ALL:,} that a tournament may have"
        )

    set_wins = np.empty((len(pairs), sets), np.int8)
    concurrent = all(agent.concurrent for agent in loaded)
    # A job, or a worker of the caller's own pool, already has its share of the cores.
    one_core = workers == 1 or multiprocessing.current_process().daemon
    if inside_job() or (ray is None and (concurrent or one_core)):
        cores = 1 if one_core else usable_cores()
        threads = whole("workers", cores if workers is None else workers, 1, MAX_THREADS)
        seated = [(loaded[a], loaded[b]) for a, b in pairs]
        set_wins[:] = _in_threads(seated, rules, matches, seed, threads if concurrent else 1)
    else:  # a user's Python code can use several cores only in several processes
        sent = [_as_sent(specs[name], agent) for name, agent in zip(names, loaded, strict=True)]
        modules = [module for each in zip(names, sent, strict=True) for module in _modules(*each)]
        jobs = (pairing_job(sent[a], sent[b], rules, matches, seed) for a, b in pairs)
        with open_runner(ray, workers, None if ray is None else module_files(modules)) as runner:
            for index, outcome in runner.run(jobs):
                set_wins[index] = _value(outcome, " against ".join(names[i] for i in pairs[index]))
    return _summarise(dict(zip(names, loaded, strict=True)), pairs, set_wins, rules, seed)


def _by_name(agents: Any) -> dict[str, Any]:
    if isinstance(agents, Mapping):
        named = [(str(name), agent) for name, agent in agents.items()]
    else:
        listed = [agents] if isinstance(agents, str | os.PathLike) or is_agent(agents) else agents
        named = [
            (str(each) if isinstance(each, str | os.PathLike) else load(each).name, each)
            for each in listed
        ]
    if not 2 <= len(named) <= MAX_AGENTS:
        raise InputError(
            f"A tournament needs at least two agents and at most {MAX_AGENTS}, not {len(named)}"
        )
    specs: dict[str, Any] = {}
    for name, agent in named:
        if name in specs:
            hint = " Pass a dict to give each a name." if is_agent(agent) else ""
            raise InputError(f"The agent {name!r} is named twice.{hint}")
        specs[name] = agent
    return specs


def pairings(agents: int, players: int) -> list[tuple[int, int]]:
    """With two players, A among B is B among A, so it is played once."""
    choose = itertools.combinations if players == 2 else itertools.permutations
    return [(a, b) for a, b in choose(range(agents), 2)]


def pairing_job(agent: Any, opponent: Any, rules: Rules, matches: int, seed: int) -> Job:
    """A job that returns the agent's wins in each set."""
    return Job(functools.partial(_set_wins, (agent, opponent), rules, matches, seed))


def _set_wins(
    pair: tuple[Any, Any], rules: Rules, matches: int, seed: int, threads: int = 1
) -> np.ndarray:
    return evaluate(*pair, rules=rules, matches=matches, seed=seed, workers=threads)._set_totals


def _in_threads(
    pairs: list[tuple[Player, Player]], rules: Rules, matches: int, seed: int, threads: int
) -> list[np.ndarray]:
    """Threads share each pairing's games, or if those are too few for them, the pairings."""
    play = functools.partial(_set_wins, rules=rules, matches=matches, seed=seed)
    if math.ceil(matches / GAMES_IN_A_PART) >= min(threads, len(pairs)):
        return [play(pair, threads=threads) for pair in pairs]
    with one_thread_each():
        return share_tasks(play, pairs, threads)


def _as_sent(spec: Any, agent: Player) -> Any:
    """A factory's agent is made again where it plays, if the factory can be imported there."""
    importable = spec == agent.source and not spec.startswith("__main__:")
    return spec if importable else agent


def _modules(name: str, agent: Any) -> set[str]:
    """Those that another process imports to play this agent."""
    try:
        return {agent.partition(":")[0]} if isinstance(agent, str) else modules_in_pickle(agent)
    except Exception as error:
        raise InputError(
            f"{name} cannot be sent to another process ({error}). "
            "Name the agent as my_module:factory, or set workers to 1."
        ) from error


def _value(outcome: Outcome, title: str) -> np.ndarray:
    if outcome.error:
        kind = ValueError if outcome.unexpected else InputError
        failure = kind(f"{title} failed. {outcome.error}")
        failure.add_note(outcome.details)
        raise failure
    return outcome.value


def _summarise(
    agents: dict[str, Player],
    pairs: list[tuple[int, int]],
    set_wins: np.ndarray,
    rules: Rules,
    seed: int,
) -> Tournament:
    names, players = list(agents), rules.players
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
        versions={names[a]: agents[names[a]].name for a in order},
        made_for={
            name: game for name in names for game in other_games([agents[name]], rules).values()
        },
    )
