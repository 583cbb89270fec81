"""The rules as Python calls them. Arrays are batch-first, and `rows` picks the games to work on."""

from typing import Any

from .cards_view import gather_actions
from .dealing import choose_dealer, deal, prepare_match, prepare_round
from .jit import RowKernel, jit, kernel
from .moves import legal_actions, play, replacement
from .rng import branch
from .rows import collect, fetch_game_ahead
from .sampling import place_hidden_cards
from .state import ACTIONS, NO_ACTION, Array, Game, Games, Phase

REFUSED, ROUND_ENDED = -1, -2


@kernel
def key_games(games: Games, key: Any, streams: Array) -> None:
    """Games given the same key and stream number get the same deals."""
    for row in range(len(games)):
        games[row].key = branch(key, streams[row])
        games[row].match = 0


@kernel
def prepare_matches(games: Games, rows: Array, matches_on: int) -> None:
    for row in rows:
        games[row].match += matches_on
        games[row].phase = Phase.CHOOSE
        prepare_match(games[row])


@kernel
def choose_dealers(games: Games) -> None:
    for row in range(len(games)):
        choose_dealer(games[row])


@jit
def _is_scored(game: Game) -> bool:
    return game.phase == Phase.SHOWN or game.phase == Phase.OVER


@kernel
def deal_rows(games: Games, rows: Array, deck: Array, scored: Array) -> int:
    """Deal new matches' first rounds, or follow scored ones. `deck` replaces the shuffle's top.

    `scored` gets the rows whose round ends as it is dealt. Returns how many those are.
    """
    count = 0
    for row in rows:
        game = games[row]
        if game.phase == Phase.SHOWN:
            prepare_round(game)
        if game.phase != Phase.OVER:
            for depth in range(len(deck)):
                game.stock[game.stock_size - 1 - depth] = deck[depth]
            deal(game)
            scored[count] = row
            count += _is_scored(game)
    return count


@jit
def _is_legal(action: int, legal: int) -> bool:
    return 0 <= action < ACTIONS and legal >> action & 1 != 0


@RowKernel
def find_turns(row: int, games: Games, seats: Array) -> None:
    seats[row] = games[row].turn


@RowKernel
def find_legal(index: int, games: Games, rows: Array, legal: Array) -> None:
    fetch_game_ahead(games, rows[index])
    legal[index] = legal_actions(games[rows[index]])


@RowKernel
def vet_actions(index: int, legal: Array, actions: Array, illegal: Array) -> None:
    """Replace and flag the illegal actions."""
    illegal[index] = not _is_legal(actions[index], legal[index])
    if illegal[index]:
        actions[index] = replacement(legal[index])


@kernel
def play_rows(games: Games, rows: Array, actions: Array, scored: Array) -> int:
    """Play legal actions. `scored` gets the rows whose round that ends; returns how many."""
    count = 0
    for index in range(len(rows)):
        play(games[rows[index]], actions[index])
        scored[count] = rows[index]
        count += _is_scored(games[rows[index]])
    return count


@kernel
def play_one(games: Games, action: int) -> int:
    """Play in the first game. Returns the next seat to act, REFUSED or ROUND_ENDED."""
    game = games[0]
    if not _is_legal(action, legal_actions(game)):
        return REFUSED
    forced = game.phase == Phase.OVER
    play(game, action)
    return ROUND_ENDED if _is_scored(game) and not forced else game.turn


@kernel
def collect_one(games: Games, rewards: Array, terminated: Array) -> int:
    """Hand over what the first game's seats are owed. Returns the seat to act."""
    collect(games[0], rewards, terminated)
    return games[0].turn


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
