"""What there is to see, in plain values. The text and the picture are drawn from this alone."""

from collections.abc import Sequence
from dataclasses import dataclass

from .._engine.cards import HAND, NO_CARD, RANKS
from .._engine.state import NOBODY, Ending, Game, Phase
from .._spec.cards import RANK_NAMES, SUIT_SYMBOLS, members
from .._spec.rules import Rules, hand_value

RED_SUITS = (SUIT_SYMBOLS.index("♦"), SUIT_SYMBOLS.index("♥"))
MOST_TOKENS_IN_A_ROW = 4  # more are shown as a number


@dataclass(frozen=True)
class Player:
    seat: int
    name: str
    cards: tuple[int | None, ...]  # None is a card face down
    value: float | None  # of three cards that are all face up
    tokens: int | None  # None when out
    loss: int


@dataclass(frozen=True)
class RoundScene:
    """One round, in play or at its showdown."""

    round: int  # from 1
    lap: int  # from 1
    players: tuple[Player, ...]
    dealer: int
    knocker: int | None
    turn: int | None  # None at a showdown
    top: int | None
    stock: int
    headline: str  # who is to do what, or how the round ended


@dataclass(frozen=True)
class Scene:
    eye: int | None  # the seat that looks on; None from above
    showdowns: tuple[RoundScene, ...]
    playing: RoundScene | None
    verdict: str  # how the episode ended, if it has


def seat_names(players: int) -> list[str]:
    return [f"Seat {seat}" for seat in range(players)]


def sorted_hand(cards: int) -> tuple[int, ...]:
    """A set of cards as they are laid out: by suit, high to low."""
    return members(cards)[::-1]


def card_face(card: int) -> str:
    suit, rank = divmod(card, RANKS)
    return RANK_NAMES[rank] + SUIT_SYMBOLS[suit]


def is_scored(game: Game) -> bool:
    return game["phase"] in (Phase.SHOWN, Phase.OVER)


def scene_of(
    game: Game,
    shown: Sequence[Game],
    rules: Rules,
    eye: int | None = None,
    names: Sequence[str] | None = None,
) -> Scene:
    """`game` as `eye` sees it, after the rounds in `shown`, which have just ended."""
    names = names or seat_names(rules.players)
    ended = [record for record in shown if record["round"] != game["round"]]
    showdowns = tuple(_table(record, rules, eye, names) for record in ended)
    table = _table(game, rules, eye, names)
    if not is_scored(game):
        return Scene(eye, showdowns, table, "")
    return Scene(eye, (*showdowns, table), None, _verdict(game, table))


def _table(game: Game, rules: Rules, eye: int | None, names: Sequence[str]) -> RoundScene:
    scored, turn = is_scored(game), int(game["turn"])
    players = tuple(
        _player(game, seat, names[seat], rules, face_up=scored or eye in (None, seat))
        for seat in range(rules.players)
    )
    return RoundScene(
        round=int(game["round"]) + 1,
        lap=int(game["seats"][turn]["turns"]) + 1,
        players=players,
        dealer=int(game["dealer"]),
        knocker=None if game["knocker"] == NOBODY else int(game["knocker"]),
        turn=None if scored else turn,
        top=None if game["top"] == NO_CARD else int(game["top"]),
        stock=int(game["stock_size"]),
        headline=_ending(game, names) if scored else _task(game, names[turn]),
    )


def _player(game: Game, seat: int, name: str, rules: Rules, face_up: bool) -> Player:
    record = game["seats"][seat]
    # Face-down cards go last, so that a known card's place says nothing about them.
    visible = sorted_hand(record["hand" if face_up else "known"])
    hidden = int(record["hand"]).bit_count() - len(visible)
    return Player(
        seat=seat,
        name=name,
        cards=(*visible, *[None] * hidden),
        value=hand_value(visible, rules) if len(visible) == HAND and not hidden else None,
        tokens=int(record["lives"]) - 1 if record["lives"] else None,
        loss=int(record["loss"]),
    )


def _task(game: Game, name: str) -> str:
    if game["phase"] == Phase.DISCARD:
        return f"{name} to discard"
    return f"{name} to play" if game["knocker"] == NOBODY else f"{name} to play a last turn"


def _ending(game: Game, names: Sequence[str]) -> str:
    if game["ending"] == Ending.BLITZ:
        ending = "31!" if game["seats"]["turns"].any() else "31 on the deal!"
    elif game["ending"] == Ending.KNOCK:
        ending = f"Showdown: {names[game['knocker']]} knocked."
    elif game["seats"][game["turn"]]["turns"] >= game["rules"]["max_laps"]:
        ending = "Showdown: the limit on turns is reached."
    else:
        ending = "Showdown: the stock is empty."
    return ending if game["seats"]["loss"].any() else f"{ending} Nobody loses."


def _verdict(game: Game, table: RoundScene) -> str:
    if game["phase"] != Phase.OVER:
        return ""
    if game["rules"]["single_round"]:
        return "The episode is over"
    winner = next(player for player in table.players if player.tokens is not None)
    return f"{winner.name} won the match"
