"""Tune `threshold` for each table size, and print the source of its table.

    python agents/scripts/tune_threshold.py > table.py

One number at a time moves by one, for as long as that lowers the lives lost in single rounds, half
against tables of `greedy` and half against tables of the plan itself. Those opponents are then
given the better plan, and the climb repeats.
"""

import functools
import sys
from collections.abc import Iterator

import numba
import numpy as np

from blitz_agents._kernels.scripted import LAPS, next_planned_move
from blitz_agents._players.baselines import GREEDY_PLAN, make_plan
from blitz_common import derive_key
from blitz_env import Rules
from blitz_env.internal import Options, blank_games
from blitz_env.internal.engine import MAX_PLAYERS, Phase, deal, play, prepare_match

Plan = tuple[int, ...]  # the least gain, then the bars

START: Plan = (3, 20, 22, 23, 24, 25, 26, 26, 27)
HANDS_PER_TRIAL = 400_000
CLIMBS = 3
MARGIN = 1e-4  # in lives a round; less is noise


@numba.njit(_nrt=False)  # type: ignore[call-overload]
def mean_reward(games: np.ndarray, plan: np.ndarray, others: np.ndarray, rounds: int) -> float:
    game, total = games[0], 0.0
    for match in range(rounds):
        game.match = match
        prepare_match(game)
        deal(game)
        while game.phase != Phase.OVER:
            play(game, next_planned_move(game, others if game.turn else plan))
        total += game.seats[0].reward
    return total / rounds


def neighbours(plan: Plan) -> Iterator[Plan]:
    """Each number one up or down, pushing other bars along so that they never fall."""
    for change in (1, -1):
        yield (max(plan[0] + change, 1), *plan[1:])
        for lap in range(LAPS):
            bar = plan[1 + lap] + change
            earlier = (min(each, bar) for each in plan[1 : 1 + lap])
            yield (plan[0], *earlier, bar, *(max(each, bar) for each in plan[2 + lap :]))


def climb(plan: Plan, players: int, attempt: int) -> Plan:
    games = blank_games(1, Rules(players=players), Options.of("round"))
    games["key"] = derive_key(attempt, "tuning threshold", players)
    tables = (GREEDY_PLAN, make_plan(plan[0], plan[1:]))

    @functools.cache
    def merit(trial: Plan) -> float:
        mine, rounds = make_plan(trial[0], trial[1:]), HANDS_PER_TRIAL // players
        return float(np.mean([mean_reward(games, mine, others, rounds) for others in tables]))

    while merit(best := max(neighbours(plan), key=merit)) > merit(plan) + MARGIN:
        plan = best
    return plan


def main() -> None:
    print('"""The plans of `threshold-v0`, as `agents/scripts/tune_threshold.py` prints them."""')
    print("\n# Players still in: the least gain worth taking, and the value to knock at by lap.")
    print("THRESHOLDS = {")
    plan = START
    for players in range(2, MAX_PLAYERS + 1):
        for attempt in range(CLIMBS):
            before, plan = plan, climb(plan, players, attempt)
            if plan == before:
                break
        print(f"    {players}: ({plan[0]}, {plan[1:]}),", flush=True)
        print(f"Tuned for {players} players", file=sys.stderr)
    print("}")


if __name__ == "__main__":
    main()
