from pathlib import Path
from typing import Annotated

import typer

from blitz_env import UserError

from .._options import AGENT_HELP, Game, HouseRules, make_rules
from .._web.lobby import Lobby

_PORT, _MOST_PLAYERS = 8031, 16


def command(
    agents: Annotated[
        list[str] | None,
        typer.Argument(help=f"Agents to offer beside the built-in ones. {AGENT_HELP}"),
    ] = None,
    players: Annotated[
        int | None, typer.Option(help="The table size to offer. By default, you and those named.")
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
    try:
        from .._web import server
    except ModuleNotFoundError as error:
        raise UserError(
            f"This needs {error.name}, from Blitz's 'web' extra. "
            'In a clone of Blitz, run: pip install ".[web]"'
        ) from error
    agents = agents or []
    if players is None:
        players = min(max(len(agents), 1) + 1, _MOST_PLAYERS)
    rules = make_rules(players, game, rule)
    with server.listen(port) as listener:
        lobby = Lobby(agents, rules, seed, record)
        table = None if replay is None else lobby.open_records(replay, replay.name)
        server.serve(listener, lobby, table, open_browser=not no_browser)
