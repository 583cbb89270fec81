"""A lower bound on how beatable an agent is: the local best response of Lisý and Bowling (2016).

Wins are not counted. By the performance-difference lemma, what each move gains over the agent's own
adds up, over a match, to the win rate less the fair share, and with far less noise.
"""

import dataclasses
import math
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from blitz_common import checked_seed, derive_seed, derive_small_seed, one_of, t_quantile, whole
from blitz_env import Rules
from blitz_env.internal import HISTORY, GameSet, Options, Rig

from .._exact.game import Progress, is_solvable
from .._players.game import other_games
from .._players.load import load
from .._players.lookahead.beliefs import Belief
from .._players.lookahead.model import Model
from .._players.lookahead.play_outs import Simulator, Trial, Verdict
from .._players.own_game import choose_game
from .._players.search import MAX_BUDGET
from .findings import Finding, breakdown
from .playing import side_by_side

MAX_MATCHES = 100_000
ROUNDS_TO_A_MATCH = 10
_AT_ONCE = {"match": 16, "round": 160}  # at most, in one thread's part
_PARTS = 16
_NEGLECT = 1e-4  # of a belief's weight, which spares two fifths of the hands
_WORLDS_TO_MEASURE = 256  # a gain, where the agent would never make the chosen move
_NO_SHIFT = 1e-6  # of the chances, which their rounding may explain
_COSTLIEST = 10

Response = Callable[[Verdict], np.ndarray]  # the chances with which the moves are then made


class Episode(NamedTuple):
    findings: list[Finding]  # what seat 0 gained at each decision
    reward: float


@dataclass(frozen=True)
class Weakness:
    """`value` is what the look-ahead gains over the agent's own play.

    That is a share of the matches, or with `episode == "round"` the `"round"` reward of a round.
    `interval` is that of `win_rate`, or of `value` where there is no win rate. Both are 95%.
    """

    agent: str
    rules: Rules
    episode: str
    seed: int
    budget: int
    episodes: int
    value: float
    value_interval: tuple[float, float]
    win_rate: float | None
    interval: tuple[float, float]
    fair_share: float
    won: int  # the episodes that it really won, a far noisier check on `value`
    made_for: dict[str, Rules]
    gains: dict[str, dict[str, float]] = field(repr=False)  # each of three ways adds up to `value`
    costliest: list[Finding] = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        """The result as plain values, ready for JSON."""
        figures = dataclasses.asdict(dataclasses.replace(self, costliest=[]))
        return figures | {"costliest": [finding.to_dict() for finding in self.costliest]}


def local_best_response(
    agent: Any,
    *,
    rules: Rules | None = None,
    matches: int = 200,
    seed: int | None = 0,
    budget: int = 20_000,
    episode: str | None = None,
    workers: int | None = None,
    progress: Progress | None = None,
    **overrides: Any,
) -> Weakness:
    """Play one seat by looking a move ahead, against `agent` in all the others.

    Without `rules`, the game is the agent's own. One that is small enough for `exploitability` is
    played in single rounds, ten for each of `matches`, unless `episode` is "match". `budget` counts
    simulated moves for a decision, and `progress` is called with the share that is done.
    """
    rules = choose_game([[agent]], rules, overrides, local_best_response)
    episode = episode or ("round" if is_solvable(rules) else "match")
    seed, budget = checked_seed(seed), whole("budget", budget, 1, MAX_BUDGET)
    count = whole("matches", matches, 2, MAX_MATCHES)
    count *= ROUNDS_TO_A_MATCH if one_of("episode", episode, _AT_ONCE) == "round" else 1
    player = load(agent, rules, derive_small_seed(seed, "model"))
    simulator = Simulator(Model(player, rules), budget, episode, _NEGLECT)
    episodes = respond(simulator, best_move, count, seed, workers, progress)
    findings = [finding for each in episodes for finding in each.findings]
    (value, (low, high)), share = mean_gain(episodes), 1 / rules.players
    wins = np.clip([share + value, share + low, share + high], 0, 1).tolist()
    changed = (each for each in findings if each.cost > 0)
    return Weakness(
        agent=player.name,
        rules=rules,
        episode=episode,
        seed=seed,
        budget=budget,
        episodes=count,
        value=value,
        value_interval=(low, high),
        win_rate=wins[0] if episode == "match" else None,
        interval=(wins[1], wins[2]) if episode == "match" else (low, high),
        fair_share=share,
        won=sum(each.reward > 0 for each in episodes),
        made_for=other_games([player], rules),
        gains=breakdown(findings, count),
        costliest=sorted(changed, key=lambda each: -each.cost)[:_COSTLIEST],
    )


def best_move(verdict: Verdict) -> np.ndarray:
    """In place of those of the agent's moves that trail it by over a standard error.

    To follow every lead, however small, would be to follow noise, which costs over a point.
    """
    chances = verdict.own * (verdict.shortfalls <= verdict.errors)
    chances[verdict.shortfalls.argmin()] += verdict.own.sum() - chances.sum()
    return chances / chances.sum()


def mean_gain(episodes: Sequence[Episode]) -> tuple[float, tuple[float, float]]:
    gains = np.array([sum(finding.cost for finding in each.findings) for each in episodes])
    mean, error = float(gains.mean()), float(gains.std(ddof=1) / np.sqrt(len(gains)))
    error *= t_quantile(len(gains) - 1)
    return mean, (mean - error, mean + error)


def respond(
    simulator: Simulator,
    response: Response,
    count: int,
    seed: int,
    workers: int | None = None,
    progress: Progress | None = None,
) -> list[Episode]:
    """So many episodes in which seat 0 plays this response."""
    size = min(_AT_ONCE[simulator.episode], math.ceil(count / _PARTS))
    stop, finished = threading.Event(), []
    if simulator.episode == "match":
        simulator.odds()  # once, and not by every thread

    def note(episodes: int) -> None:
        finished.append(episodes)
        if progress:
            progress(sum(finished) / count)

    def play(first: int) -> list[Episode]:
        numbers = np.arange(first, min(first + size, count))
        return _Table(simulator, response, numbers, seed).play(note, stop)

    parts = side_by_side(play, range(0, count, size), [simulator.model.agent], workers, stop)
    return [episode for part in parts for episode in part]


class _Table:
    """A few episodes in step, in which seat 0 looks ahead."""

    def __init__(
        self, simulator: Simulator, response: Response, numbers: np.ndarray, seed: int
    ) -> None:
        self._simulator, self._response, rules = simulator, response, simulator.model.rules
        self._rng = np.random.default_rng(derive_seed(seed, "look-ahead", int(numbers[0])))
        self._agent = simulator.model.agent.seeded(int(self._rng.integers(2**31)))
        self._games = GameSet(len(numbers), rules, Options.of(simulator.episode))
        self._games.key(derive_seed(seed, "look-ahead"), numbers)
        self._games.start(rig=Rig(dealer=numbers % rules.players))
        self._findings: list[list[Finding]] = [[] for _ in numbers]

    def play(self, note: Callable[[int], None], stop: threading.Event) -> list[Episode]:
        games, rows = self._games, self._games.rows
        while len(rows) and not stop.is_set():
            over = games.games["seats"]["finished"][rows, 0]
            rows = rows[~over]
            if over.any():
                note(int(over.sum()))
            if len(others := rows[games.turns(rows) != 0]):
                games.play(others, self._agent.moves(games, others))
            elif len(rows):
                games.play(rows, self._decide(rows))
        return list(map(Episode, self._findings, games.pay()[0][:, 0].tolist()))

    def _decide(self, rows: np.ndarray) -> np.ndarray:
        simulator, seeds = self._simulator, self._rng.integers(2**63, size=len(rows)).tolist()
        observations, masks = self._games.observe(rows, np.zeros_like(rows), HISTORY)
        beliefs = list(map(simulator.belief, observations, seeds))
        choices = list(map(np.flatnonzero, masks))
        verdicts = simulator.compare(beliefs, choices, seeds)
        played = list(map(self._response, verdicts))
        shifts = [new - verdict.own for new, verdict in zip(played, verdicts, strict=True)]
        shifted = [index for index, shift in enumerate(shifts) if shift.max() > _NO_SHIFT]
        # Fresh play-outs, since those that chose a move flatter it.
        trials = [self._comparison(beliefs[at], choices[at], shifts[at]) for at in shifted]
        for at, outcomes in zip(shifted, simulator.play_out(trials), strict=True):
            new, old = outcomes.payoffs.mean(0)
            usual, better = choices[at][[shifts[at].argmin(), shifts[at].argmax()]].tolist()
            gain = float(shifts[at].clip(0).sum() * (new - old))
            finding = Finding(usual, better, gain, self._games.rules, observations[at])
            self._findings[rows[at]].append(finding)
        moves = zip(choices, played, strict=True)
        return np.array([self._rng.choice(actions, p=chances) for actions, chances in moves])

    def _comparison(self, belief: Belief, actions: np.ndarray, shift: np.ndarray) -> Trial:
        """A move that has gained chance beside one that has lost it, in each world."""
        worlds = math.ceil(_WORLDS_TO_MEASURE * shift.clip(0).sum())
        sides = [side / side.sum() for side in (shift.clip(0), -shift.clip(max=0))]
        pairs = [self._rng.choice(actions, worlds, p=side) for side in sides]
        return Trial(belief, np.stack(pairs, 1), int(self._rng.integers(2**63)))
