"""Telling observations and masks that no game gives, before other kernels index with them."""

from .bits import count
from .cards import HAND, gather_cards, only
from .cards_view import AT, field_start, gather_actions, read_cards_view
from .jit import jit, kernel
from .sampling import hand_size
from .seats import is_in, players_in
from .state import DRAW, FIRST_DISCARD, KNOCK, TAKE, Array, Game, Games, Phase

ALL_FINE = -1


@jit
def _marks(view: Array, field: tuple[int, int], size: int, players: int) -> int:
    marks = 0
    for place in range(size):
        marks += view[field_start(field, players) + place]
    return marks


@jit
def _is_well_formed(view: Array, highs: Array, players: int) -> bool:
    in_range = True
    for at in range(len(highs)):
        in_range &= (view[at] >= 0) & (view[at] <= highs[at])
    over = view[field_start(AT.phase, players) + Phase.OVER]
    return (
        in_range
        and _marks(view, AT.phase, Phase.OVER + 1, players) == 1
        and _marks(view, AT.to_act, players, players) == 1 - over
        and _marks(view, AT.knocker, players, players) <= 1
        and count(gather_cards(view, field_start(AT.discard_top, players)))
        + count(gather_cards(view, field_start(AT.taken, players)))
        == 1
    )


@jit
def _cards_have_one_place(game: Game) -> bool:
    placed = only(game.top)
    for seat in range(game.rules.players):
        hand, size = game.seats[seat].hand, hand_size(game, seat)
        if hand & (placed | game.buried) or game.seats[seat].known & ~hand or count(hand) > size:
            return False
        placed |= hand
    return not game.buried & placed and count(game.seats[0].hand) == hand_size(game, 0)


@jit
def _can_be_in_play(game: Game) -> bool:
    return (
        players_in(game) > 1
        and is_in(game, game.turn)
        and (game.phase == Phase.DISCARD or not only(game.taken))
        and not only(game.taken) & ~game.seats[game.turn].known
        and _cards_have_one_place(game)
    )


@kernel
def first_impossible(views: Array, highs: Array, scratch: Games) -> int:
    """The first row that is no `cards` observation, or ALL_FINE."""
    game = scratch[0]
    for row in range(len(views)):
        if not _is_well_formed(views[row], highs, game.rules.players):
            return row
        read_cards_view(views[row], game)
        if not (game.phase == Phase.OVER or _can_be_in_play(game)):
            return row
    return ALL_FINE


@jit
def _actions_shown(view: Array, players: int) -> int:
    """All that the observer may do under any house rules, by its hand and whose turn it is."""
    hand = gather_cards(view, field_start(AT.hand, players))
    if view[field_start(AT.phase, players) + Phase.OVER] == 1:
        return 1 << DRAW
    if view[field_start(AT.to_act, players)] != 1:
        return 1 << DRAW if not hand and _marks(view, AT.to_act, players, players) == 1 else 0
    choices = 1 << DRAW | 1 << TAKE | 1 << KNOCK
    return choices * (count(hand) == HAND) | (hand << FIRST_DISCARD) * (count(hand) == HAND + 1)


@kernel
def first_misfit(views: Array, masks: Array, players: int) -> int:
    """The first row whose mask is not its observer's, or ALL_FINE. A narrower mask fits."""
    for row in range(len(views)):
        if gather_actions(masks[row], 0) & ~_actions_shown(views[row], players):
            return row
    return ALL_FINE
