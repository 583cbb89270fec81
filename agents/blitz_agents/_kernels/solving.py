"""What a seat does with the values of its moves: respond best, or learn from its regrets."""

import math
from typing import Any

from blitz_env.internal.engine import NOBODY, SLOTS, Array, count, inlined, jit, kernel, lowest

from .tree import NO_NODE, Hands, Tree, legal_slots
from .walk import Walk, first_decision, next_decision, total_value


@kernel
def play_uniformly(tree: Tree, hands: Hands, chances: Array) -> None:
    for index in range(tree.used[0].nodes):
        node = tree.nodes[index]
        if node.actor == NOBODY:
            continue
        for offset in range(node.stop[node.actor] - node.start[node.actor]):
            legal = legal_slots(node, hands.cards[tree.held[node.start[node.actor] + offset]])
            for slot in range(SLOTS):
                chances[node.first_state + offset, slot] = (legal >> slot & 1) / count(legal)


@jit
def _choose_best(walk: Walk, node: Any, slots: Array) -> None:
    for at in range(node.start[walk.seat], node.stop[walk.seat]):
        hand = walk.tree.held[at]
        legal = legal_slots(node, walk.hands.cards[hand])
        best, best_value = lowest(legal), -math.inf
        for slot in range(SLOTS):
            if legal >> slot & 1 and walk.move_values[node.depth, hand, slot] > best_value:
                best, best_value = slot, walk.move_values[node.depth, hand, slot]
        walk.values[node.depth, hand] = best_value
        slots[walk.states[node.depth, hand]] = best


@kernel
def respond(walk: Walk, slots: Array) -> float:
    """Write the seat's best move in each state that the other can lead it to. Returns its total."""
    index = first_decision(walk)
    while index != NO_NODE:
        if walk.tree.nodes[index].actor == walk.seat:
            _choose_best(walk, walk.tree.nodes[index], slots)
        index = next_decision(walk, index)
    return total_value(walk)


@inlined
def _expected(walk: Walk, node: Any, hand: int, chances: Array) -> float:
    """What a hand wins here, if it plays by these chances."""
    state, expected = walk.states[node.depth, hand], 0.0
    for slot in range(SLOTS):
        expected += chances[state, slot] * walk.move_values[node.depth, hand, slot]
    return expected


@inlined
def _match_regrets(walk: Walk, node: Any, regrets: Array, discount: float) -> None:
    """Predictive regret matching: the next policy expects the latest regrets to come again."""
    for at in range(node.start[walk.seat], node.stop[walk.seat]):
        hand = walk.tree.held[at]
        state, legal = walk.states[node.depth, hand], legal_slots(node, walk.hands.cards[hand])
        expected, total = _expected(walk, node, hand, walk.chances), 0.0
        walk.values[node.depth, hand] = expected
        for slot in range(SLOTS):
            regret = (walk.move_values[node.depth, hand, slot] - expected) * (legal >> slot & 1)
            regrets[state, slot] = discount * max(regrets[state, slot] + regret, 0)
            walk.chances[state, slot] = max(regrets[state, slot] + regret, 0)
            total += walk.chances[state, slot]
        for slot in range(SLOTS):
            uniform = (legal >> slot & 1) / count(legal)
            walk.chances[state, slot] = walk.chances[state, slot] / total if total else uniform


@inlined
def _add_to_average(walk: Walk, node: Any, sums: Array, weight: float) -> None:
    for at in range(node.start[node.actor], node.stop[node.actor]):
        hand = walk.tree.held[at]
        reach = weight * walk.reach[node.depth, hand]
        if reach:
            state = walk.states[node.depth, hand]
            for slot in range(SLOTS):
                sums[state, slot] += reach * walk.chances[state, slot]


@kernel
def learn(walk: Walk, regrets: Array, sums: Array, discount: float, weight: float) -> None:
    """Half an iteration of CFR+: update the seat's policy, and add the other's to the average."""
    index = first_decision(walk)
    while index != NO_NODE:
        node = walk.tree.nodes[index]
        if node.actor == walk.seat:
            _match_regrets(walk, node, regrets, discount)
        else:
            _add_to_average(walk, node, sums, weight)
        index = next_decision(walk, index)


@kernel
def add_play(walk: Walk, sums: Array, weight: float) -> None:
    """Add the other seat's chances to an average, each by how likely its own play leads there."""
    index = first_decision(walk)
    while index != NO_NODE:
        if walk.tree.nodes[index].actor != walk.seat:
            _add_to_average(walk, walk.tree.nodes[index], sums, weight)
        index = next_decision(walk, index)


@inlined
def _play_by(walk: Walk, node: Any, own: Array) -> None:
    for at in range(node.start[walk.seat], node.stop[walk.seat]):
        hand = walk.tree.held[at]
        walk.values[node.depth, hand] = _expected(walk, node, hand, own)


@kernel
def follow(walk: Walk, own: Array) -> float:
    """The seat's total when it plays by its `own` chances, and the other by the walk's."""
    index = first_decision(walk)
    while index != NO_NODE:
        if walk.tree.nodes[index].actor == walk.seat:
            _play_by(walk, walk.tree.nodes[index], own)
        index = next_decision(walk, index)
    return total_value(walk)
