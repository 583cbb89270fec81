"""How a run's budget is cut into games and rollouts."""

from collections.abc import Iterator
from typing import Annotated, NamedTuple

from blitz_common import derive_seed
from blitz_common.models import Range
from blitz_env import BatchEnv, Collector

from ..run import Run

Games = Annotated[int, Range(1, 2**20)]
Count = Annotated[int, Range(1, 4096)]  # of decisions in a rollout, or of minibatches
Epochs = Annotated[int, Range(1, 100)]

_FEWEST_ROLLOUTS = 16


class Rollout(NamedTuple):
    decisions: int  # in each game
    progress: float  # from 0 to 1 over the run, as the rollout begins
    seed: int  # for all of its chance, so that a resumed run needs no saved generator
    steps: int  # done in all, once it is over


def affordable_games(run: Run, games: int, rollout: int) -> int:
    """A small budget gets fewer games, so that it still learns."""
    return min(games, max(run.steps // (rollout * _FEWEST_ROLLOUTS), 1))


def collector_for(run: Run, games: int, rollout: int) -> Collector:
    """Over as many of these games as the run can afford. Each round is an episode."""
    seed = derive_seed(run.seed, "deals", run.steps_done)  # so a resumed run meets new ones
    games = affordable_games(run, games, rollout)
    env = BatchEnv(
        games, rules=run.rules, seed=seed, episode=run.episode, view=run.view, reward="round"
    )
    return Collector(env, episode="round")


def rollouts(run: Run, games: int, length: int) -> Iterator[Rollout]:
    """Those that are left of the run. The last may be shorter."""
    for done in range(run.steps_done, run.steps, games * length):
        decisions = min(length, -(-(run.steps - done) // games))
        seed = derive_seed(run.seed, "iteration", done)
        yield Rollout(decisions, done / run.steps, seed, done + decisions * games)
