"""Options that several subcommands share."""

import dataclasses
import json
from pathlib import Path
from typing import Annotated, Any

import typer

from blitz_agents import rules_for
from blitz_common import unknown
from blitz_env import Rules, UserError

MISTAKE, INTERRUPTED = 2, 130  # exit codes
AGENT_HELP = (
    "A built-in name (random, greedy, threshold, search, champion, lookahead), a policy, "
    "solution or mixture file, a run folder, sb3:model.zip or my_module:factory."
)

Players = Annotated[
    int | None, typer.Option(help="The table size, 2 to 16. By default the agent's own, or 2.")
]
Seed = Annotated[int, typer.Option(help="Decides the deals and the agents' random choices.")]
Episode = Annotated[
    str,
    typer.Option(metavar="match|round", help="Count matches won, or the reward of single rounds."),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]
HouseRules = Annotated[
    list[str] | None,
    typer.Option("--rule", metavar="NAME=VALUE", help="A house rule, like tokens=1. Repeatable."),
]
Game = Annotated[
    str | None, typer.Option(help="A small game's rules: tiny, small or medium. --rule wins.")
]
Ray = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on the Ray cluster at HOST:PORT.")
]
Workers = Annotated[int | None, typer.Option(help="Jobs at once. By default, one a core.")]
Threads = Annotated[int | None, typer.Option(help="Threads to work on. By default, one a core.")]

# For training. Left out, each follows the config file or the stored run.
RunPlayers = Annotated[int | None, typer.Option(help="The table size, 2 (default) to 16.")]
RunSeed = Annotated[int | None, typer.Option(help="Decides the whole run. 0 by default.")]
Config = Annotated[Path | None, typer.Option(help="Settings in TOML. Flags win.")]
Device = Annotated[str | None, typer.Option(help="cpu (default), cuda, mps or auto.")]
Out = Annotated[Path | None, typer.Option(help="By default, a new folder in runs/.")]
Resume = Annotated[bool, typer.Option("--resume", help="Go on with a stopped run.")]


def given(**flags: Any) -> dict[str, Any]:
    return {name: value for name, value in flags.items() if value is not None}


def _rules_of_game(game: str) -> dict[str, Any]:
    """Only those that it changes, so that a config file's other rules stand."""
    standard, named = dataclasses.asdict(Rules()), dataclasses.asdict(Rules.named(game))
    return {name: value for name, value in named.items() if value != standard[name]}


def parse_house_rules(game: str | None, pairs: list[str] | None) -> dict[str, Any]:
    fields = {} if game is None else _rules_of_game(game)
    for pair in pairs or []:
        name, equals, text = (part.strip().lower() for part in pair.partition("="))
        if not equals:
            raise UserError(f"--rule takes NAME=VALUE, like tokens=1, not {pair!r}")
        try:
            value = None if text == "none" else json.loads(text)
        except ValueError:
            value = text
        if name == "players":
            raise UserError("Set the table size with --players, not with --rule")
        fields[name.replace("-", "_")] = value
    return fields


def named_rules(players: int | None, game: str | None, pairs: list[str] | None) -> dict[str, Any]:
    """The keywords that change an agent's own game. A small game replaces all of that."""
    named = given(players=players) | parse_house_rules(None, pairs)
    for name in named.keys() - vars(Rules()):
        raise UserError(unknown("rule", name, vars(Rules())))
    return named if game is None else vars(Rules.named(game)) | named


def rules_of(
    agents: list[str], players: int | None, game: str | None, pairs: list[str] | None
) -> Rules:
    return rules_for(agents, **named_rules(players, game, pairs))
