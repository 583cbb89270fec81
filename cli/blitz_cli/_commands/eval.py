import json
from pathlib import Path
from typing import Annotated

import typer

import blitz_agents

from .._options import (
    AGENT_HELP,
    Episode,
    Game,
    HouseRules,
    Json,
    Players,
    Threads,
    given,
    named_rules,
)
from .._output import quiet_stdout, show_evaluations


def command(
    agent: Annotated[str, typer.Argument(help=AGENT_HELP)],
    against: Annotated[str, typer.Option(help="The agent in every other seat.")] = "threshold",
    players: Players = None,
    episode: Episode = "match",
    matches: Annotated[int, typer.Option(help="Rounded up to a multiple of the players.")] = 10_000,
    seed: Annotated[
        int | None,
        typer.Option(help="Decides the deals and the agents' choices. 0, or fresh with --record."),
    ] = None,
    game: Game = None,
    rule: HouseRules = None,
    record: Annotated[Path | None, typer.Option(help="Append the matches to this file.")] = None,
    workers: Threads = None,
    as_json: Json = False,
) -> None:
    """Measure an agent against a table of another, on the same deals from every seat."""
    options = named_rules(players, game, rule) | given(seed=seed)
    with quiet_stdout():
        result = blitz_agents.evaluate(
            agent,
            against,
            episode=episode,
            matches=matches,
            record=record,
            workers=workers,
            **options,
        )
    if as_json:
        print(json.dumps(result.to_dict()))
    else:
        show_evaluations([result])
