from pathlib import Path
from typing import Annotated

import typer

import blitz_agents

from .._options import AGENT_HELP, Game, HouseRules, rules_of


def command(
    agents: Annotated[
        list[str] | None,
        typer.Argument(
            help="Your opponents, clockwise, or one for every seat; champion if none is named. "
            + AGENT_HELP
        ),
    ] = None,
    players: Annotated[
        int | None,
        typer.Option(help="The table size. By default you and those named, or one agent's own."),
    ] = None,
    seed: Annotated[
        int | None,
        typer.Option(help="Decides the deals and the agents' choices. Fresh by default."),
    ] = None,
    game: Game = None,
    rule: HouseRules = None,
    record: Annotated[Path | None, typer.Option(help="Append the match to this file.")] = None,
) -> None:
    """Play a match in the terminal."""
    agents = agents or ["champion"]
    if players is None and len(agents) > 1:
        players = len(agents) + 1
    rules = rules_of(agents, players, game, rule)
    blitz_agents.play(agents, rules=rules, seed=seed, record=record)
