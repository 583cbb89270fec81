import json
from typing import Annotated

import typer

import blitz_agents
from blitz_agents import Comparison
from blitz_common import printable

from .. import _options as shared
from .._output import quiet_stdout, show_evaluations


def command(
    first: Annotated[str, typer.Argument(help=shared.AGENT_HELP)],
    second: Annotated[str, typer.Argument(help="The agent to set it beside.")],
    against: Annotated[str, typer.Option(help="The agent in every other seat.")] = "champion",
    players: shared.Players = None,
    episode: shared.Episode = "match",
    matches: Annotated[int, typer.Option(help="For each of the two agents.")] = 10_000,
    seed: shared.Seed = 0,
    game: shared.Game = None,
    rule: shared.HouseRules = None,
    workers: shared.Threads = None,
    as_json: shared.Json = False,
) -> None:
    """How much better one agent does than another, on the same deals against the same table."""
    options = shared.named_rules(players, game, rule)
    with quiet_stdout():
        result = blitz_agents.compare(
            first,
            second,
            against,
            episode=episode,
            matches=matches,
            seed=seed,
            workers=workers,
            **options,
        )
    if as_json:
        print(json.dumps(result.to_dict()))
    else:
        show_evaluations([result.first, result.second], by="agent")
        print(*map(printable, _verdict(result)), sep="\n")


def _verdict(result: Comparison) -> list[str]:
    scale, digits, unit = (
        (1, 4, "lives a round") if result.episode == "round" else (100, 2, "points")
    )
    gap, low, high = (
        f"{scale * each:+.{digits}f}" for each in (result.difference, *result.interval)
    )
    better = result.first if result.difference > 0 else result.second
    return [
        f"Difference: {gap} {unit} (95% interval {low} to {high}).",
        "These deals cannot tell the two apart."
        if result.interval[0] <= 0 <= result.interval[1]
        else f"{better.agent} does better against {better.opponent}.",
    ]
