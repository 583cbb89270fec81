import json
from pathlib import Path
from typing import Annotated

import typer

from .._job_options import Ray, Workers
from .._options import AGENT_HELP, HouseRules, Json, Players, Seed, make_rules

_PLOT_HELP = "The heat map: .png, .pdf or .svg. By default, a new tournament*.png."


def command(
    agents: Annotated[list[str], typer.Argument(help=f"Two or more. {AGENT_HELP}")],
    players: Players = 2,
    matches: Annotated[int, typer.Option(help="For each pairing.")] = 10_000,
    seed: Seed = 0,
    rule: HouseRules = None,
    as_json: Json = False,
    plot: Annotated[Path | None, typer.Option(help=_PLOT_HELP)] = None,
    no_plot: Annotated[bool, typer.Option("--no-plot", help="Draw no heat map.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Let --plot replace a file.")] = False,
    ray: Ray = None,
    workers: Workers = None,
) -> None:
    """Play every agent against every other on the same deals, and rate them."""
    import blitz_agents
    from blitz_agents._tournament import check_plot_path

    from .._output import quiet_stdout
    from .._standings import draw_heat_map, show_tournament

    rules = make_rules(players, rule)
    if plot and no_plot:
        raise ValueError("Give --plot or --no-plot, not both")
    if plot:
        check_plot_path(plot, force)
    with quiet_stdout():
        result = blitz_agents.tournament(
            agents, rules=rules, matches=matches, seed=seed, ray=ray, workers=workers
        )
    drawn = None if no_plot else draw_heat_map(result, plot, force)
    if as_json:
        print(json.dumps(result.to_dict() | {"plot": drawn and str(drawn)}))
    else:
        show_tournament(result, drawn)
