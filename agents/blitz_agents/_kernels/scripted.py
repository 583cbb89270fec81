"""The scripted players: random, and those that follow a plan of thresholds."""

from blitz_env.internal.engine import (
    BLITZ_SCORE, CARD_POINTS, DRAW, FIRST_DISCARD, HALVES, HAND, KNOCK, NO_CARD, TAKE, Array, Game,
    Games, count, gather_actions, inlined, jit, kernel, legal_actions, lowest, players_in,
    read_cards_view, score, score_with, without_lowest,
)  # fmt: skip

# A plan is a row of whole numbers: these two, then the value to knock at in each lap.
TAKES_BLITZ_FIRST, LEAST_GAIN, FIRST_BAR = range(3)
LAPS = 8  # later laps use the last bar
_ABOVE_ANY_CARD = 16


@inlined
def best_discard(hand: int, choices: int, three_of_a_kind_score: int) -> int:
    """The choice that leaves the best three; of equals, the lowest."""
    best, best_merit = NO_CARD, -_ABOVE_ANY_CARD
    while choices:
        card = lowest(choices)
        merit = score(hand ^ 1 << card, three_of_a_kind_score) * _ABOVE_ANY_CARD - CARD_POINTS[card]
        if merit > best_merit:
            best, best_merit = card, merit
        choices = without_lowest(choices)
    return best


@jit
def knocking_score(plan: Array, lap: int) -> int:
    return HALVES * plan[FIRST_BAR + min(lap, LAPS - 1)]


@inlined
def planned_move(game: Game, legal: int, plan: Array) -> int:
    seat, bonus = game.seats[game.turn], game.rules.three_of_a_kind_score
    if legal >> FIRST_DISCARD:
        return FIRST_DISCARD + best_discard(seat.hand, legal >> FIRST_DISCARD, bonus)
    if not legal & 1 << TAKE:
        return DRAW
    now, with_top = score(seat.hand, bonus), score_with(seat.hand, game.top, bonus)
    if with_top == BLITZ_SCORE and plan[TAKES_BLITZ_FIRST]:
        return TAKE
    if legal & 1 << KNOCK and now >= knocking_score(plan, seat.turns):
        return KNOCK
    return TAKE if with_top - now >= HALVES * plan[LEAST_GAIN] else DRAW


@inlined
def next_planned_move(game: Game, plan: Array) -> int:
    return planned_move(game, legal_actions(game), plan)


@kernel
def follow_plans(views: Array, masks: Array, scratch: Games, plans: Array, out: Array) -> None:
    """`plans` has a row for each number of players still in."""
    game = scratch[0]
    for row in range(len(views)):
        read_cards_view(views[row], game)
        out[row] = planned_move(game, gather_actions(masks[row], 0), plans[players_in(game)])


@kernel
def pick_at_random(masks: Array, fractions: Array, out: Array) -> None:
    for row in range(len(masks)):
        legal = gather_actions(masks[row], 0)
        skips = int(fractions[row] * count(legal))
        for skip in range(HAND):  # a fixed length, for the most moves there can be, is fastest
            legal &= legal - (skip < skips)
        out[row] = lowest(legal) if legal else 0
