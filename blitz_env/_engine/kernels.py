"""What Python calls. Arrays are batch-first, and `rows` picks the games to work on."""

from typing import Any

from .bits import prefetch
from .cards_view import (
    actions_open_to,
    gather_actions,
    read_cards_view,
    spread_actions,
    write_cards_view,
)
from .compact_view import write_compact_view
from .dealing import choose_dealer, deal, deal_on, prepare_match, prepare_round
from .full_view import write_state
from .jit import inlined, jit, kernel
from .moves import legal_actions, play, replacement
from .rng import branch
from .sampling import place_hidden_cards
from .state import (
    ACTIONS,
    FIRST_DISCARD,
    GAME,
    MAX_PLAYERS,
    NO_ACTION,
    SEAT,
    Array,
    Game,
    Games,
    Phase,
)
from .suit_order import COMPACT_ACTIONS, card_action, compact_actions, suit_order

REFUSED, ROUND_ENDED = -1, -2
_CACHE_LINE, _LINES_AT_ONCE, _ROWS_AHEAD = 64, 5, 5
_GAME_BYTES, _SEAT_BYTES = GAME.itemsize, SEAT.itemsize
_TABLE_BYTES = _GAME_BYTES - MAX_PLAYERS * _SEAT_BYTES


@inlined
def _fetch(array: Array, start: int, size: int) -> None:
    stop = start + size
    while start < stop:
        for _ in range(_LINES_AT_ONCE):
            prefetch(array, start)
            start += _CACHE_LINE


@inlined
def _fetch_ahead(games: Games, row: int) -> None:
    """Only the start of each record is in use, a pattern that processors do not foresee."""
    used = _TABLE_BYTES + games[row].rules.players * _SEAT_BYTES
    _fetch(games, (row + _ROWS_AHEAD) * _GAME_BYTES, used + _CACHE_LINE - 1)


@kernel
def key_games(games: Games, key: Any, streams: Array) -> None:
    """Games given the same key and stream number get the same deals."""
    for row in range(len(games)):
        games[row].key = branch(key, streams[row])
        games[row].match = 0


@kernel
def prepare_matches(games: Games, rows: Array) -> None:
    for row in rows:
        prepare_match(games[row])


@kernel
def choose_dealers(games: Games) -> None:
    for row in range(len(games)):
        choose_dealer(games[row])


@kernel
def deal_rows(games: Games, rows: Array) -> None:
    """Deal prepared games, and on past any round that ends as dealt."""
    for row in rows:
        deal(games[row])
        deal_on(games[row])


@jit
def _is_legal(action: int, legal: int) -> bool:
    return 0 <= action < ACTIONS and legal >> action & 1 != 0


@kernel
def are_all_legal(actions: Array, legal: Array) -> bool:
    so_far = True
    for row in range(len(actions)):
        so_far &= _is_legal(actions[row], legal[row])
    return so_far


@kernel
def vet_actions(games: Games, rows: Array, actions: Array, vetted: Array, illegal: Array) -> int:
    """Copy `actions` to `vetted`, replacing and flagging illegal ones. Returns how many were."""
    replaced = 0
    for index in range(len(rows)):
        _fetch_ahead(games, rows[index])
        legal = legal_actions(games[rows[index]])
        illegal[index] = not _is_legal(actions[index], legal)
        vetted[index] = replacement(legal) if illegal[index] else actions[index]
        replaced += illegal[index]
    return replaced


@jit
def _collect(game: Game, rewards: Array, terminated: Array) -> None:
    """Hand over what each seat is owed."""
    for index in range(game.rules.players):
        seat = game.seats[index]
        rewards[index], terminated[index] = seat.reward, seat.finished
        seat.reward, seat.finished = 0, False
    game.round_over = False


@kernel
def step_batch(
    games: Games,
    actions: Array,  # (N,) legal
    legal: Array,  # (N,) out: the set of actions open next
    views: Array,  # (N, D) out: the cards view of the seat to act. No rows, if not wanted
    masks: Array,  # (N, 55) out, likewise
    seats: Array,  # (N,) out: who acts next
    rewards: Array,  # (N, players) out
    terminated: Array,  # (N, players) out
    round_over: Array,  # (N,) out
    done: Array,  # (N,) out
) -> None:
    """Views are written in the same pass, so that waiting for their memory overlaps the play."""
    for row in range(len(games)):
        _fetch_ahead(games, row)
        game = games[row]
        play(game, actions[row])
        _fetch(views, (row + _ROWS_AHEAD) * views.shape[1], views.shape[1] * bool(len(views)))
        deal_on(game)
        round_over[row] = game.round_over
        done[row] = game.phase == Phase.OVER
        _collect(game, rewards[row], terminated[row])
        if done[row]:
            game.match += 1
            prepare_match(game)
            deal(game)
            deal_on(game)
        seats[row], legal[row] = game.turn, legal_actions(game)
        if len(views):
            write_cards_view(game, seats[row], views[row])
            spread_actions(masks[row], 0, legal[row])


@kernel
def play_rows(games: Games, rows: Array, actions: Array) -> None:
    """Play legal actions and deal on. What the seats are owed stays in the records."""
    for index in range(len(rows)):
        play(games[rows[index]], actions[index])
        deal_on(games[rows[index]])


@jit
def _status(game: Game) -> int:
    return ROUND_ENDED if game.phase == Phase.SHOWN or game.phase == Phase.OVER else game.turn


@kernel
def play_one(games: Games, action: int) -> int:
    """Play in the first game. Returns the next seat to act, REFUSED or ROUND_ENDED."""
    if not _is_legal(action, legal_actions(games[0])):
        return REFUSED
    play(games[0], action)
    return _status(games[0])


@kernel
def prepare_one(games: Games) -> bool:
    """Shuffle for the first game's next round, unless its episode is over."""
    if games[0].phase == Phase.OVER:
        return False
    prepare_round(games[0])
    return True


@kernel
def deal_one(games: Games) -> int:
    """Deal the first game. Returns the seat to act, or ROUND_ENDED."""
    deal(games[0])
    return _status(games[0])


@kernel
def collect_one(games: Games, rewards: Array, terminated: Array) -> int:
    """Hand over what the first game's seats are owed. Returns the seat to act."""
    _collect(games[0], rewards, terminated)
    return games[0].turn


@kernel
def observe_cards(games: Games, rows: Array, seats: Array, out: Array, masks: Array) -> None:
    for index in range(len(rows)):
        _fetch_ahead(games, rows[index])
        game = games[rows[index]]
        _fetch(out, (index + _ROWS_AHEAD) * out.shape[1], out.shape[1])
        write_cards_view(game, seats[index], out[index])
        spread_actions(masks[index], 0, actions_open_to(game, seats[index]))


@kernel
def observe_one(games: Games, seat: int, out: Array, mask: Array) -> None:
    write_cards_view(games[0], seat, out)
    spread_actions(mask, 0, actions_open_to(games[0], seat))


@jit
def _write_compact(game: Game, seat: int, actions: int, out: Array, mask: Array) -> None:
    order = suit_order(game, seat)
    write_compact_view(game, seat, order, out)
    compact = compact_actions(game.seats[seat].hand, order, actions)
    for action in range(COMPACT_ACTIONS):
        mask[action] = compact >> action & 1


@kernel
def observe_compact(games: Games, rows: Array, seats: Array, out: Array, masks: Array) -> None:
    for index in range(len(rows)):
        _fetch_ahead(games, rows[index])
        game, seat = games[rows[index]], seats[index]
        _write_compact(game, seat, actions_open_to(game, seat), out[index], masks[index])


@kernel
def observe_state(games: Games, out: Array) -> None:
    for row in range(len(games)):
        write_state(games[row], out[row])


@kernel
def expand_actions(games: Games, rows: Array, actions: Array, out: Array) -> None:
    """Compact actions of the seats to act, as card actions."""
    for index in range(len(rows)):
        game = games[rows[index]]
        out[index] = actions[index]
        if actions[index] >= FIRST_DISCARD:
            hand = game.seats[game.turn].hand
            out[index] = card_action(hand, suit_order(game, game.turn), actions[index])


@inlined
def _write_card_actions(game: Game, order: int, out: Array) -> None:
    for action in range(COMPACT_ACTIONS):
        out[action] = card_action(game.seats[0].hand, order, action)


@kernel
def convert_views(views: Array, scratch: Games, out: Array, card_actions: Array) -> None:
    """Cards views as compact ones, and the card action behind each compact action."""
    game = scratch[0]
    for row in range(len(views)):
        read_cards_view(views[row], game)
        order = suit_order(game, 0)
        write_compact_view(game, 0, order, out[row])
        _write_card_actions(game, order, card_actions[row])


@kernel
def list_card_actions(views: Array, scratch: Games, out: Array) -> None:
    """The card actions alone: the compact view costs twice as much again."""
    game = scratch[0]
    for row in range(len(views)):
        read_cards_view(views[row], game)
        _write_card_actions(game, suit_order(game, 0), out[row])


@kernel
def read_views(views: Array, games: Games) -> None:
    for row in range(len(views)):
        read_cards_view(views[row], games[row])


@kernel
def replace_illegal(masks: Array, actions: Array) -> None:
    for row in range(len(masks)):
        legal = gather_actions(masks[row], 0)
        if not _is_legal(actions[row], legal):
            actions[row] = replacement(legal) if legal else NO_ACTION


@kernel
def place_hidden(games: Games, key: Any) -> bool:
    for row in range(len(games)):
        if not place_hidden_cards(games[row], branch(key, row)):
            return False
    return True
