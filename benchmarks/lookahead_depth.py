"""What looking further ahead would win, with exact values: python benchmarks/lookahead_depth.py RUN

RUN is an agent of a small game. This gives the last two columns of a table in docs/lookahead.md.
"""

import sys

import numba
import numpy as np

import blitz_agents
from blitz_agents._exact.asking import Questioner
from blitz_agents._exact.game import POLICY_BYTES, Progress, SmallGame, Subgame
from blitz_agents._kernels.tree import NO_NODE, legal_slots
from blitz_agents._kernels.walk import Walk, first_decision, next_decision, total_value
from blitz_env.internal.engine import SLOTS


@numba.njit
def sweep(walk: Walk, play: np.ndarray, worth: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
    """The seat's total, its best move in each state, and that move's value.

    Its later states have their `worth`, or where that is NaN, what `play` wins from them.
    """
    greedy, best = np.zeros_like(play), np.full(len(play), -np.inf)
    index = first_decision(walk)
    while index != NO_NODE:
        node = walk.tree.nodes[index]
        hands = walk.tree.held[node.start[walk.seat] : node.stop[walk.seat]]
        for hand in hands if node.actor == walk.seat else hands[:0]:
            state, values = walk.states[node.depth, hand], walk.move_values[node.depth, hand]
            legal, played, chosen = legal_slots(node, walk.hands.cards[hand]), 0.0, 0
            for slot in range(SLOTS):
                if legal >> slot & 1:
                    played += play[state, slot] * values[slot]
                    if values[slot] > best[state]:
                        chosen, best[state] = slot, values[slot]
            greedy[state, chosen] = 1
            walk.values[node.depth, hand] = played if np.isnan(worth[state]) else worth[state]
        index = next_decision(walk, index)
    return total_value(walk), greedy, best


def main(run: str) -> None:
    game = SmallGame(blitz_agents.rules_for([run]))
    questioner = Questioner(blitz_agents.load(run, game.rules))

    def wins(subgame: Subgame, report: Progress) -> list[list[float]]:
        policy, totals = questioner.policy(subgame, report), []
        unknown = np.full(len(policy), np.nan)
        for walk in subgame.walks(policy):
            _, one_ahead, worth = sweep(walk, policy, unknown)
            two_ahead = sweep(walk, policy, worth)[1]
            totals.append([sweep(walk, play, unknown)[0] for play in (one_ahead, two_ahead)])
        return totals

    one, two = np.mean(game.map(wins, 5 * POLICY_BYTES, None, None), (0, 1)) / game.deals
    print(f"One move ahead wins {one:.4f} a round, and two moves ahead {two:.4f}")


if __name__ == "__main__":
    main(sys.argv[1])
