"""Many games between agents, in parts that play side by side."""

import contextlib
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from blitz_common import derive_small_seed, whole
from blitz_common.threads import MAX_THREADS, share_tasks, usable_cores
from blitz_env import Rules
from blitz_env.internal import Seating, seat_groups

from .._players.agent import Player
from .._players.load import load

Result = TypeVar("Result")

GAMES_IN_A_PART, _GAMES_OF_A_THINKER = 2520, 32
_ONE_AT_A_TIME = threading.RLock()  # the limit on NumPy's threads is the whole process's


def lineup(agent: Any, opponent: Any, rules: Rules) -> list[Player]:
    """By seat: the agent, and then copies of the opponent, or a list of them."""
    seated = [load(agent, rules)]
    for each, seats in seat_groups(opponent, rules.players):
        seated += [load(each, rules)] * len(seats)
    return seated


def play_in_parts(
    play: Callable[[np.ndarray, Seating], Result],
    sets: int,
    seated: Sequence[Player],
    seed: int,
    workers: int | None,
) -> list[Result]:
    """`play` gets the numbers of some sets, each a game for every seat, and agents of its own.

    The parts and their agents' seeds depend on no number of threads, and so neither does a result.
    """
    games = _GAMES_OF_A_THINKER if any(each.thinks for each in seated) else GAMES_IN_A_PART
    size = games // len(seated)

    def play_part(first: int) -> Result:
        copies = {
            player: player.seeded(derive_small_seed(seed, "agent", first, index))
            for index, player in enumerate(dict.fromkeys(seated))
        }
        numbers = np.arange(first, min(first + size, sets))
        return play(numbers, Seating([copies[player] for player in seated]))

    return side_by_side(play_part, range(0, sets, size), seated, workers)


def side_by_side(
    work: Callable[[Any], Result],
    tasks: Sequence[Any],
    agents: Sequence[Player],
    workers: int | None,
    stop: threading.Event | None = None,
) -> list[Result]:
    """The result of each task, from as many threads as these agents allow."""
    threads = usable_cores() if workers is None else whole("workers", workers, 1, MAX_THREADS)
    threads = min(threads, len(tasks)) if all(each.concurrent for each in agents) else 1
    with one_thread_each() if threads > 1 else contextlib.nullcontext():
        return share_tasks(work, tasks, threads, stop)


@contextlib.contextmanager
def one_thread_each() -> Iterator[None]:
    with _ONE_AT_A_TIME, threadpool_limits(1, "blas"):
        yield
