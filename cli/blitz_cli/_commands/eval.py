import json
from pathlib import Path
from typing import Annotated

import typer

import blitz_agents

from .._options import AGENT_HELP, Game, HouseRules, Json, Players, Seed, make_rules
from .._output import quiet_stdout, show_evaluations


def command(
    agent: Annotated[str, typer.Argument(help=AGENT_HELP)],
    against: Annotated[str, typer.Option(help="The agent in every other seat.")] = "threshold",
    players: Players = 2,
    matches: Annotated[int, typer.Option(help="Rounded up to a multiple of the players.")] = 10_000,
    seed: Seed = 0,
    game: Game = None,
    rule: HouseRules = None,
    record: Annotated[Path | None, typer.Option(help="Append the matches to this file.")] = None,
    as_json: Json = False,
) -> None:
    """Measure an agent against a table of another, on the same deals from every seat."""
    rules = make_rules(players, game, rule)
    with quiet_stdout():
        result = blitz_agents.evaluate(
            agent, against, rules=rules, matches=matches, seed=seed, record=record
        )
    if as_json:
        print(json.dumps(result.to_dict()))
    else:
        show_evaluations([result])
