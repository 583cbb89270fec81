import importlib.util
import json
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

import blitz_agents
from blitz_agents import Tournament
from blitz_common import claimed_file, made_for_notes, warning_on_failure
from blitz_env import UserError

from .._options import AGENT_HELP, Game, HouseRules, Json, Players, Ray, Seed, Workers, named_rules
from .._output import new_table, plain, quiet_stdout

_COLUMN_WIDTH = 12  # of "99.9–100.0" and its padding
_PLOT_HELP = "The heat map: .png, .pdf or .svg. By default, a new tournament*.png."


def command(
    agents: Annotated[list[str], typer.Argument(help=f"Two or more. {AGENT_HELP}")],
    players: Players = None,
    matches: Annotated[int, typer.Option(help="For each pairing.")] = 10_000,
    seed: Seed = 0,
    game: Game = None,
    rule: HouseRules = None,
    as_json: Json = False,
    plot: Annotated[Path | None, typer.Option(help=_PLOT_HELP)] = None,
    no_plot: Annotated[bool, typer.Option("--no-plot", help="Draw no heat map.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Let --plot replace a file.")] = False,
    ray: Ray = None,
    workers: Workers = None,
) -> None:
    """Play every agent against every other on the same deals, and rate them."""
    rules = named_rules(players, game, rule)
    if plot and no_plot:
        raise UserError("Give --plot or --no-plot, not both")
    if plot:
        Tournament.check_plot(plot, overwrite=force)
    with quiet_stdout():
        result = blitz_agents.tournament(
            agents, matches=matches, seed=seed, ray=ray, workers=workers, **rules
        )
    drawn = None if no_plot else _draw_heat_map(result, plot, force)
    if as_json:
        print(json.dumps(result.to_dict() | {"plot": drawn and str(drawn)}))
    else:
        _show_tournament(result, drawn)


def _draw_heat_map(result: Tournament, path: Path | None, force: bool) -> Path | None:
    """Where the picture went, if anywhere."""
    if path or importlib.util.find_spec("matplotlib"):
        wanted = path or "tournament.png"
        with warning_on_failure(wanted), claimed_file(wanted, force and bool(path)) as target:
            result.plot(target, overwrite=True)
            return target
    return None


def _show_tournament(result: Tournament, plot: Path | None) -> None:
    console, players = Console(), result.rules.players

    def say(text: str) -> None:
        console.print(plain(text), soft_wrap=True)

    say(f"{players} players, {result.matches:,} matches a pairing")
    table = new_table("agent", "rating", "95% interval")
    for place, (name, rating) in enumerate(result.ratings.items(), 1):
        low, high = map(round, result.rating_intervals[name])
        table.add_row(plain(f"{place}. {name}"), f"[bold]{round(rating):+}", f"{low:+} to {high:+}")
    console.print(table)

    against = "the column" if players == 2 else f"{players - 1} copies of the column"
    say(f"Wins of the row against {against} (fair share {result.fair_share:.1%}), 95% intervals")
    columns = list(enumerate(result.ratings, 1))
    at_once = max(console.width // _COLUMN_WIDTH - 2, 1)
    for first in range(0, len(columns), at_once):
        shown = columns[first : first + at_once]
        table = new_table("agent", *(f"{place}." for place, _ in shown))
        for place, name in columns:
            cells = (_cell(result, name, other) for _, other in shown)
            table.add_row(plain(f"{place}. {name}"), *cells)
        console.print(table)

    for first_name, second_name in result.indistinguishable:
        say(_verdict(result, first_name, second_name))
    if not result.indistinguishable:
        say("Every two agents can be told apart by their ratings.")
    for note in made_for_notes(result.made_for, result.rules):
        say(note)
    if plot:
        say(f"Heat map: {plot}")


def _cell(result: Tournament, name: str, other: str) -> str:
    if name == other:
        return "-"
    low, high = result.intervals[name][other]
    return f"[bold]{result.win_rates[name][other]:.1%}[/]\n[dim]{100 * low:.1f}–{100 * high:.1f}"


def _verdict(result: Tournament, first: str, second: str) -> str:
    text = f"{first} and {second} cannot be told apart"
    for name, other in ((first, second), (second, first)):
        if result.intervals[name][other][0] > result.fair_share:
            return f"{text} by rating, though {name} wins more than its share against {other}."
    return f"{text} on these matches."
