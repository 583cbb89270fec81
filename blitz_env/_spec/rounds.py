"""A finished round, as users see it."""

from dataclasses import dataclass

from .._engine.state import NOBODY, Ending, Game
from .cards import members
from .rules import Rules, hand_value


@dataclass(frozen=True)
class Round:
    """`hands`, `values` and `losses` are by seat. A seat that was out has no cards and 0."""

    dealer: int
    knocker: int | None
    ending: str  # "knock", "blitz" or "showdown"
    hands: list[list[int]]
    values: list[float]
    losses: list[int]


def read_round(game: Game, rules: Rules) -> Round:
    """The round that has just been scored in this record."""
    seats = game["seats"][: rules.players]
    hands = [list(members(hand)) for hand in seats["hand"]]
    return Round(
        dealer=int(game["dealer"]),
        knocker=None if game["knocker"] == NOBODY else int(game["knocker"]),
        ending=Ending(game["ending"]).name.lower(),
        hands=hands,
        values=[hand_value(hand, rules) if hand else 0 for hand in hands],
        losses=seats["loss"].tolist(),
    )
