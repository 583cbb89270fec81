"""The public tree of one round between two seats, with the hands that each can hold at each node.

The engine plays every move and scores every ending, so the tree follows all the house rules.
"""

from typing import Any, NamedTuple

import numpy as np

from blitz_env.internal.engine import (
    BLITZ, DECK, DRAW, FIRST_DISCARD, HAND, KNOCK, NO_CARD, NOBODY, SLOTS, TAKE, Array, Ending,
    Game, Games, Phase, count, drawable_by, end_round, inlined, jit, kernel, legal_actions, lowest,
    only, play, value, without_lowest,
)  # fmt: skip

from .keys import cards_key, history_key

SEATS = 2
ROOT, NO_NODE = 0, -1
UNCHANGED = DECK  # stands in for a card where a move leaves the hand as it is
LOWER, LEVEL, HIGHER, OUTCOMES = range(4)
WORD = 64
_WEAK, _STRONG = 0b011, 0b110  # hands to score: 2♣ 3♣, and 3♣ 4♣

NODE = np.dtype(
    [
        ("parent", "i4"),
        ("child", "i4"),  # the first
        ("sibling", "i4"),  # the next
        ("game", "i4"),  # a decision's row in `games`
        ("depth", "i2"),
        ("actor", "i1"),  # NOBODY once the round is over
        ("action", "i1"),  # that led here
        ("taken", "i1"),
        ("choices", "i1"),  # the set of draw, take and knock that are legal; empty for a discard
        ("start", "i8", (SEATS,)),  # each seat's hands are `held[start:stop]`
        ("stop", "i8", (SEATS,)),
        ("first_state", "i8"),  # the actor's hands are the information states from this one on
        ("moved", "i8"),  # the cards of which the action put one into the hand, or took one out
        ("chance", "f8"),  # of each of those
        ("stakes", "f8", (OUTCOMES,)),  # an ending's reward for seat 0, by how its hand compares
    ],
    align=True,
)
USED = np.dtype([("nodes", "i8"), ("games", "i8"), ("held", "i8"), ("states", "i8")])


class Hands(NamedTuple):
    """Every three and four cards of the pack, numbered: the threes first, by rising score."""

    cards: Array  # (H,) sets
    scores: Array  # (threes,)
    toggled: Array  # (H, 53): the hand with a card added or removed
    subsets: Array  # (threes, 8): a number for each subset of the hand, those of even size first


class Tree(NamedTuple):
    nodes: Array  # NODE
    games: Games  # the table at each decision, with empty hands
    held: Array  # numbers of hands, rising within each node and seat
    used: Array  # one USED


@inlined
def slot_of(action: int, cards: int) -> int:
    """Moves are numbered 0 to 3: draw, take and knock, or the discards from the lowest card up."""
    return action if action < FIRST_DISCARD else count(cards & only(action - FIRST_DISCARD) - 1)


@inlined
def legal_slots(node: Any, cards: int) -> int:
    if node.choices:
        return node.choices
    barred = 0 if node.taken == NO_CARD else 1 << slot_of(FIRST_DISCARD + node.taken, cards)
    return (1 << SLOTS) - 1 & ~barred


@jit
def _cards_moved(game: Game, action: int) -> int:
    if action == DRAW:
        return drawable_by(game, game.turn)
    if action == TAKE:
        return only(game.top)
    return only(UNCHANGED if action == KNOCK else action - FIRST_DISCARD)


@jit
def _mark_hands_after(
    tree: Tree, hands: Hands, node: Any, action: int, blitz: bool, marks: Array
) -> None:
    """Mark what the actor can hold after a move that makes 31, or after one that does not."""
    moved, discards = _cards_moved(tree.games[node.game], action), action >= FIRST_DISCARD
    for at in range(node.start[node.actor], node.stop[node.actor]):
        before = tree.held[at]
        choices = moved & (hands.cards[before] if discards else ~hands.cards[before])
        while choices:
            after = hands.toggled[before, lowest(choices)]
            if blitz == (discards and value(hands.cards[after]) == BLITZ):
                marks[after // WORD] |= 1 << after % WORD
            choices = without_lowest(choices)


@inlined
def _has_partner(held: Array, sets: Array, cards: int, start: int, stop: int) -> bool:
    """Whether one of these hands shares no card with `cards`."""
    for at in range(start, stop):
        if not sets[held[at]] & cards:
            return True
    return False


@jit
def _list_hands(tree: Tree, hands: Hands, node: Any, child: Any, marks: Array) -> bool:
    """Give the child the marked hands and the waiting seat's, if they fit together. Any at all?"""
    mover, waiter, held, end = node.actor, 1 - node.actor, tree.held, tree.used[0].held
    shown = only(child.action - FIRST_DISCARD)
    child.start[mover] = end
    for word in range(len(marks)):
        while marks[word]:
            hand = WORD * word + lowest(marks[word])
            marks[word] = without_lowest(marks[word])
            cards = hands.cards[hand] | shown
            if _has_partner(held, hands.cards, cards, node.start[waiter], node.stop[waiter]):
                held[end] = hand
                end += 1
    child.stop[mover] = child.start[waiter] = end
    if child.start[mover] == end:
        return False
    for at in range(node.start[waiter], node.stop[waiter]):
        cards = hands.cards[held[at]]
        if not cards & shown and _has_partner(
            held, hands.cards, cards, child.start[mover], child.stop[mover]
        ):
            held[end] = held[at]
            end += 1
    child.stop[waiter] = tree.used[0].held = end
    return True


@jit
def _note_stakes(game: Game, node: Any) -> None:
    """Score a showdown again, with seat 0's hand lower, level and higher."""
    for outcome in range(OUTCOMES):
        if game.ending != Ending.BLITZ:
            for index in range(SEATS):
                seat = game.seats[index]
                seat.lives += seat.loss
                seat.reward = seat.loss = 0
            game.seats[0].hand = _STRONG if outcome == HIGHER else _WEAK
            game.seats[1].hand = _STRONG if outcome == LOWER else _WEAK
            end_round(game, game.ending)
        node.stakes[outcome] = game.seats[0].reward


@jit
def _keep(tree: Tree, node: Any) -> None:
    """Finish the newest node, whose table is the newest game."""
    used = tree.used[0]
    game = tree.games[used.games]
    node.child = node.sibling = NO_NODE
    used.nodes += 1
    if game.phase == Phase.OVER:
        node.actor = NOBODY
        _note_stakes(game, node)
        return
    game.seats[0].hand = game.seats[1].hand = 0
    node.actor, node.taken, node.choices = game.turn, game.taken, legal_actions(game)
    node.game, node.first_state = used.games, used.states
    used.games += 1
    used.states += node.stop[node.actor] - node.start[node.actor]


@jit
def _add_child(tree: Tree, hands: Hands, index: int, action: int, marks: Array) -> None:
    """The node that a move leads to with the marked hands, unless play cannot reach it."""
    node, used = tree.nodes[index], tree.used[0]
    child, before = tree.nodes[used.nodes], tree.games[node.game]
    child.parent, child.depth, child.action = index, node.depth + 1, action
    if not _list_hands(tree, hands, node, child, marks):
        return
    child.moved = _cards_moved(before, action)
    child.chance = 1 / before.stock_size if action == DRAW else 1.0
    if node.child == NO_NODE:
        node.child = used.nodes
    else:
        tree.nodes[used.nodes - 1].sibling = used.nodes
    # All these hands look alike from outside, so any one of them can make the move.
    example = hands.cards[tree.held[child.start[node.actor]]]
    tree.games[used.games] = before
    tree.games[used.games].seats[node.actor].hand = example
    play(tree.games[used.games], action)
    _keep(tree, child)


@jit
def _open_actions(tree: Tree, hands: Hands, node: Any) -> int:
    """The set of actions that are legal with some hand."""
    if node.choices:
        return node.choices
    cards = 0
    for at in range(node.start[node.actor], node.stop[node.actor]):
        cards |= hands.cards[tree.held[at]]
    return (cards & ~only(node.taken)) << FIRST_DISCARD


@jit
def _deal(tree: Tree, hands: Hands, first_discard: int) -> None:
    """The root. A 31 as dealt is left out: it pays each seat as much as it costs it."""
    game, root, used = tree.games[0], tree.nodes[ROOT], tree.used[0]
    game.dealer, game.turn, game.phase = 1, 0, Phase.CHOOSE
    game.top, game.taken, game.knocker = first_discard, NO_CARD, NOBODY
    game.stock_size = count(game.rules.pack) - SEATS * HAND - 1
    root.parent, root.depth = NO_NODE, 0
    for seat in range(SEATS):
        game.seats[seat].lives = game.rules.tokens + 1
        root.start[seat] = used.held
        for hand in range(len(hands.scores)):
            cards = hands.cards[hand]
            if not cards & only(first_discard) and value(cards) != BLITZ:
                tree.held[used.held] = hand
                used.held += 1
        root.stop[seat] = used.held
    _keep(tree, root)


@kernel
def grow_tree(tree: Tree, hands: Hands, first_discard: int, marks: Array) -> None:
    """Fill a zeroed tree whose first game has its rules. `marks` is a zeroed bit for each hand."""
    _deal(tree, hands, first_discard)
    index = ROOT
    while index < tree.used[0].nodes:
        node = tree.nodes[index]
        actions = 0 if node.actor == NOBODY else _open_actions(tree, hands, node)
        while actions:
            for blitz in (False, True):
                _mark_hands_after(tree, hands, node, lowest(actions), blitz, marks)
                _add_child(tree, hands, index, lowest(actions), marks)
            actions = without_lowest(actions)
        index += 1


@kernel
def list_states(tree: Tree, first_discard: int, keys: Array, counts: Array, held: Array) -> None:
    """For each decision its two keys (D, 2) and its number of states; for each state its hand."""
    for index in range(tree.used[0].nodes):
        node = tree.nodes[index]
        if node.actor != NOBODY:
            game, start = tree.games[node.game], node.start[node.actor]
            keys[node.game, 0] = cards_key(game)
            keys[node.game, 1] = history_key(game, first_discard)
            counts[node.game] = node.stop[node.actor] - start
            for offset in range(counts[node.game]):
                held[node.first_state + offset] = tree.held[start + offset]


@kernel
def lay_tables(tables: Games, decisions: Array, cards: Array, out: Games) -> None:
    """Make each game an information state. Only the seat to act has cards."""
    for row in range(len(decisions)):
        out[row] = tables[decisions[row]]
        out[row].seats[out[row].turn].hand = cards[row]
