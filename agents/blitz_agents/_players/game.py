"""An agent's own game, beside the one that it is asked to play."""

import dataclasses
from collections.abc import Iterable

from blitz_common import InputError, differences
from blitz_env import Rules

from .agent import Player


def check_same_round(name: str, own: Rules, asked: Rules) -> None:
    """For an agent that is tied to one round. Tokens change a round only when there are none."""
    if bool(own.tokens) == bool(asked.tokens):
        asked = dataclasses.replace(asked, tokens=own.tokens)
    if own != asked:
        raise InputError(f"{name} plays only with {differences(own, asked)}. Play by those rules.")


def other_games(players: Iterable[Player], rules: Rules) -> dict[str, Rules]:
    """By name, the game of each agent that was made for another than this."""
    games = {player.name: player.made_for(rules.players) for player in players}
    return {name: game for name, game in games.items() if game and game != rules}
