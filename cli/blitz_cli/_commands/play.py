from pathlib import Path
from typing import Annotated

import typer

import blitz_agents

from .._options import AGENT_HELP, Game, HouseRules, make_rules


def command(
    agents: Annotated[
        list[str] | None,
        typer.Argument(
            help="Your opponents, clockwise, or one for every seat; champion if none is named. "
            + AGENT_HELP
        ),
    ] = None,
    players: Annotated[
        int | None, typer.Option(help="The table size, 2 to 16. By default, you and those named.")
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
    rules = make_rules(len(agents) + 1 if players is None else players, game, rule)
    blitz_agents.play(agents, rules=rules, seed=seed, record=record)
