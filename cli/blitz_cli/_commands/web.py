from pathlib import Path
from typing import Annotated

import typer

from blitz_common import require

from .._options import AGENT_HELP, Game, HouseRules, rules_of
from .._web.lobby import Lobby

_PORT, _MOST_PLAYERS = 8031, 16


def command(
    agents: Annotated[
        list[str] | None,
        typer.Argument(help=f"Agents to offer beside the built-in ones. {AGENT_HELP}"),
    ] = None,
    players: Annotated[
        int | None,
        typer.Option(help="The table size. By default you and those named, or one agent's own."),
    ] = None,
    game: Game = None,
    rule: HouseRules = None,
    seed: Annotated[
        int | None,
        typer.Option(min=0, help="The first match's seed; each next adds 1. Fresh by default."),
    ] = None,
    record: Annotated[Path | None, typer.Option(help="Append every match to this file.")] = None,
    replay: Annotated[Path | None, typer.Option(help="Open this file of match records.")] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = _PORT,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Only print the address.")
    ] = False,
) -> None:
    """Play and study agents at a table in the browser."""
    server, agents = require("blitz_cli._web.server", "web"), agents or []
    if players is None and len(agents) > 1:
        players = min(len(agents) + 1, _MOST_PLAYERS)
    rules = rules_of(agents, players, game, rule)
    with server.listen(port) as listener:
        lobby = Lobby(agents, rules, seed, record)
        table = None if replay is None else lobby.open_records(replay, replay.name)
        server.serve(listener, lobby, table, open_browser=not no_browser)
