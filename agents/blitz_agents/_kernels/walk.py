"""One pass over a public tree, which finds what each of a seat's hands and moves is worth.

Going down, it carries the chance that the other seat's play brings each of its hands here. Going
up, it carries this seat's counterfactual values: its rewards, weighted by those chances.
"""

from typing import Any, NamedTuple

from blitz_env.internal.engine import (
    DRAW, NOBODY, SLOTS, Array, inlined, jit, lowest, without_lowest,
)  # fmt: skip

from .tree import HIGHER, LEVEL, LOWER, NO_NODE, ROOT, Hands, Tree, slot_of

_SUBSETS = 8  # of three cards


class Walk(NamedTuple):
    """Only the nodes on the way from the root to the present one are held, by depth."""

    tree: Tree
    hands: Hands
    seat: int
    chances: Array  # (states, 4): both seats' policy
    reach: Array  # (depths, H): of the other seat's hands
    values: Array  # (depths, H): of this seat's hands
    move_values: Array  # (depths, H, 4)
    states: Array  # (depths, H): the information state of each of the actor's hands
    tally: Array  # zeros: one for each subset of a hand


@inlined
def _sources(node: Any, cards: int) -> int:
    """The cards by which the mover's hand can differ from the one it had before."""
    return node.moved & cards if node.action == DRAW else node.moved


@inlined
def _is_state_of(node: Any, state: int) -> bool:
    """`states` is never cleared: an entry left by another node is outside this one's range."""
    return 0 <= state - node.first_state < node.stop[node.actor] - node.start[node.actor]


@inlined
def _reach_by_move(walk: Walk, parent: Any, node: Any, hand: int) -> float:
    """Summed over the hands that the move can have turned into this one."""
    reach, sources = 0.0, _sources(node, walk.hands.cards[hand])
    while sources:
        before = walk.hands.toggled[hand, lowest(sources)]
        state = walk.states[parent.depth, before]
        if _is_state_of(parent, state):
            chance = walk.chances[state, slot_of(node.action, walk.hands.cards[before])]
            reach += chance * walk.reach[parent.depth, before]
        sources = without_lowest(sources)
    return node.chance * reach


@inlined
def _bring_reach_down(walk: Walk, node: Any) -> bool:
    """Returns whether the other seat's play ever leads here."""
    parent, other, total = walk.tree.nodes[node.parent], 1 - walk.seat, 0.0
    for at in range(node.start[other], node.stop[other]):
        hand = walk.tree.held[at]
        if parent.actor == other:
            walk.reach[node.depth, hand] = _reach_by_move(walk, parent, node, hand)
        else:
            walk.reach[node.depth, hand] = walk.reach[parent.depth, hand]
        total += walk.reach[node.depth, hand]
    return total > 0


@inlined
def _credit_move(walk: Walk, parent: Any, node: Any, hand: int) -> None:
    worth = node.chance * walk.values[node.depth, hand]
    sources = _sources(node, walk.hands.cards[hand])
    while sources:
        before = walk.hands.toggled[hand, lowest(sources)]
        slot = slot_of(node.action, walk.hands.cards[before])
        walk.move_values[parent.depth, before, slot] += worth
        sources = without_lowest(sources)


@inlined
def _send_values_up(walk: Walk, node: Any) -> None:
    parent = walk.tree.nodes[node.parent]
    for at in range(node.start[walk.seat], node.stop[walk.seat]):
        hand = walk.tree.held[at]
        if parent.actor == walk.seat:
            _credit_move(walk, parent, node, hand)
        else:
            walk.values[parent.depth, hand] += walk.values[node.depth, hand]


@inlined
def _open(walk: Walk, node: Any) -> None:
    """Make ready for what the children of a decision look up and send up."""
    held, start = walk.tree.held, node.start[node.actor]
    for at in range(start, node.stop[node.actor]):
        walk.states[node.depth, held[at]] = node.first_state + at - start
    for at in range(node.start[walk.seat], node.stop[walk.seat]):
        walk.values[node.depth, held[at]] = 0
        for slot in range(SLOTS):
            walk.move_values[node.depth, held[at], slot] = 0


@inlined
def _tally(walk: Walk, node: Any, at: int, below: int, stake: float) -> int:
    """Add a stake for the other seat's hands, from this one on, that score below a limit."""
    hands, held = walk.hands, walk.tree.held
    while at < node.stop[1 - walk.seat] and hands.scores[held[at]] < below:
        weight = stake * walk.reach[node.depth, held[at]]
        if weight:
            for subset in range(_SUBSETS):
                walk.tally[hands.subsets[held[at], subset]] += weight
        at += 1
    return at


@inlined
def _tally_apart_from(walk: Walk, hand: int) -> float:
    """The sum over the hands that share no card with this one, by inclusion and exclusion."""
    total, subsets = 0.0, walk.hands.subsets
    for even in range(_SUBSETS // 2):
        total += walk.tally[subsets[hand, even]] - walk.tally[subsets[hand, even + _SUBSETS // 2]]
    return total


@inlined
def _stake(node: Any, seat: int, outcome: int) -> float:
    return -node.stakes[HIGHER - outcome] if seat else node.stakes[outcome]


@inlined
def _show_down(walk: Walk, node: Any) -> None:
    """Hands come by rising score. Each of the others first beats ours, then ties, then loses."""
    seat, other, held, scores = walk.seat, 1 - walk.seat, walk.tree.held, walk.hands.scores
    lost, level = _stake(node, seat, LOWER), _stake(node, seat, LEVEL)
    won = _stake(node, seat, HIGHER)
    tied = beaten = node.start[other]
    _tally(walk, node, tied, scores[-1] + 1, lost)
    for at in range(node.start[seat], node.stop[seat]):
        tied = _tally(walk, node, tied, scores[held[at]] + 1, level - lost)
        beaten = _tally(walk, node, beaten, scores[held[at]], won - level)
        walk.values[node.depth, held[at]] = _tally_apart_from(walk, held[at])
    for at in range(node.start[other], node.stop[other]):
        for subset in range(_SUBSETS):
            walk.tally[walk.hands.subsets[held[at], subset]] = 0


@jit
def _descend(walk: Walk, parent: int, index: int) -> int:
    """Go on from a child of `parent`, to the first decision that has no child left to visit."""
    while index != NO_NODE:
        node = walk.tree.nodes[index]
        if not _bring_reach_down(walk, node):
            index = node.sibling
        elif node.actor == NOBODY:
            _show_down(walk, node)
            _send_values_up(walk, node)
            index = node.sibling
        else:
            _open(walk, node)
            parent, index = index, node.child
    return parent


@jit
def first_decision(walk: Walk) -> int:
    """Decisions come after all below them. At the seat's own, the caller sets their `values`."""
    root = walk.tree.nodes[ROOT]
    for at in range(root.start[1 - walk.seat], root.stop[1 - walk.seat]):
        walk.reach[0, walk.tree.held[at]] = 1
    _open(walk, root)
    return _descend(walk, ROOT, root.child)


@jit
def next_decision(walk: Walk, done: int) -> int:
    node = walk.tree.nodes[done]
    if done == ROOT:
        return NO_NODE
    _send_values_up(walk, node)
    return _descend(walk, node.parent, node.sibling)


@jit
def total_value(walk: Walk) -> float:
    """After the last decision: the seat's reward, summed over all deals of the two hands."""
    root, total = walk.tree.nodes[ROOT], 0.0
    for at in range(root.start[walk.seat], root.stop[walk.seat]):
        total += walk.values[0, walk.tree.held[at]]
    return total
