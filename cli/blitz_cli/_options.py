"""Options that several subcommands share."""

import json
from typing import Annotated, Any

import typer

from blitz_env import Rules
from blitz_env._rules import rules_from_file

AGENT_HELP = (
    "A built-in name (random, greedy, threshold, search, champion), a policy file, a run folder, "
    "sb3:model.zip or my_module:factory."
)

Players = Annotated[int, typer.Option(help="The table size, 2 to 16.")]
Seed = Annotated[int, typer.Option(help="Decides the deals and the agents' dice.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]
HouseRules = Annotated[
    list[str] | None,
    typer.Option("--rule", metavar="NAME=VALUE", help="A house rule, like tokens=1. Repeatable."),
]


def parse_house_rules(pairs: list[str] | None) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for pair in pairs or []:
        name, equals, text = (part.strip().lower() for part in pair.partition("="))
        if not equals:
            raise ValueError(f"--rule takes NAME=VALUE, like tokens=1, not {pair!r}")
        try:
            value = None if text == "none" else json.loads(text)
        except ValueError:
            value = text
        if name == "players":
            raise ValueError("Set the table size with --players, not with --rule")
        fields[name.replace("-", "_")] = value
    return fields


def make_rules(players: int, pairs: list[str] | None) -> Rules:
    return rules_from_file({"players": players, **parse_house_rules(pairs)})
