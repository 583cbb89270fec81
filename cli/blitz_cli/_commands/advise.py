import dataclasses
import inspect
import json
import re
from typing import Annotated

import typer
from rich.console import Console

from blitz_agents import MoveAdvice, advise
from blitz_env import Position, UserError

from .._options import AGENT_HELP, Game, HouseRules, Json, Seed, rules_of
from .._output import new_table, plain, quiet_stdout

_PARAMETERS = inspect.signature(advise).parameters
_AGENT, _BUDGET = _PARAMETERS["agent"].default, _PARAMETERS["budget"].default
_BY_SEAT, _OUT = "SEAT:CARDS", "out"


def command(
    hand: Annotated[str, typer.Option(help='Like "AH 9H 4C". Four cards if you are to discard.')],
    discard: Annotated[str | None, typer.Option(help="The top discard.")] = None,
    taken: Annotated[
        str | None, typer.Option(help="In place of --discard: the one of your four you just took.")
    ] = None,
    players: Annotated[
        int | None, typer.Option(help="The table size: the agent's own, or 2. You are seat 0.")
    ] = None,
    lap: Annotated[int, typer.Option(help="The turns you have already had this round.")] = 0,
    tokens: Annotated[
        str | None, typer.Option(help='Clockwise from you, like "3,0,out", or one number for all.')
    ] = None,
    dealer: Annotated[int | None, typer.Option(help="By default, the seat on your right.")] = None,
    knocker: Annotated[int | None, typer.Option(help="The seat that has knocked.")] = None,
    known: Annotated[
        list[str] | None,
        typer.Option(
            metavar=_BY_SEAT, help='Cards a seat took and holds, like "1:QS". Repeatable.'
        ),
    ] = None,
    discarded: Annotated[
        list[str] | None, typer.Option(metavar=_BY_SEAT, help="Cards a seat has discarded.")
    ] = None,
    passed: Annotated[
        list[str] | None, typer.Option(metavar=_BY_SEAT, help="Top discards a seat left.")
    ] = None,
    buried: Annotated[str | None, typer.Option(help="Other discards under the top one.")] = None,
    game: Game = None,
    rule: HouseRules = None,
    agent: Annotated[str, typer.Option(help=f"Whose probabilities to show. {AGENT_HELP}")] = _AGENT,
    budget: Annotated[
        int, typer.Option(help="The moves to simulate. More narrows the intervals.")
    ] = _BUDGET,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Rank the moves in a position by the chance of winning the match."""
    by_seat = _parse_tokens(tokens)
    if players is None and isinstance(by_seat, list):
        players = len(by_seat)
    with quiet_stdout():
        rules = rules_of([agent], players, game, rule)
    position = Position(
        hand,
        discard,
        players=rules.players,
        lap=lap,
        tokens=by_seat,
        dealer=dealer,
        knocker=knocker,
        known=_cards_by_seat("--known", known),
        discarded=_cards_by_seat("--discarded", discarded),
        passed=_cards_by_seat("--passed", passed),
        taken=taken,
        buried=buried,
        pack=rules.pack,
    )
    with quiet_stdout():
        moves = advise(position, agent, rules=rules, budget=budget, seed=seed)
    if as_json:
        print(json.dumps({"moves": [dataclasses.asdict(move) for move in moves]}))
    else:
        _show_advice(position, moves, agent)


def _parse_tokens(text: str | None) -> int | list[int | None] | None:
    if text is None:
        return None
    words = text.lower().replace(",", " ").split()
    if not words or not all(word == _OUT or word.isdecimal() for word in words):
        raise UserError(f'--tokens takes a number or "out" a seat, like "3,0,out", not {text!r}')
    tokens = [None if word == _OUT else int(word) for word in words]
    if tokens[0] is None:
        raise UserError("--tokens starts with your own, and a seat that is out has no move")
    return tokens if len(tokens) > 1 else tokens[0]


def _cards_by_seat(option: str, entries: list[str] | None) -> dict[int, str]:
    """Cards without a seat are those of the next one, which suits a table of two."""
    seats: dict[int, str] = {}
    for entry in entries or []:
        match = re.fullmatch(r"\s*(?:(\d+)\s*[:=])?([^:=]*)", entry)
        if not match:
            raise UserError(f'{option} takes one SEAT:CARDS, like "1:QS 9S", not {entry!r}')
        seat = int(match[1] or 1)
        seats[seat] = f"{seats.get(seat, '')} {match[2]}"
    return seats


def _show_advice(position: Position, moves: list[MoveAdvice], agent: str) -> None:
    print(position)
    table = new_table("move", "wins the\nmatch", "95% interval", "lives lost\nthis round", "played")
    for place, move in enumerate(moves, 1):
        low, high = move.win_interval
        table.add_row(
            f"{place}. {move.move}{' (level)' * move.level}",
            f"[bold]{move.win_chance:.1%}",
            f"{low:.1%}–{high:.1%}",
            f"{move.lives_lost:.3f}",
            f"{move.probability:.0%}",
        )
    console = Console(soft_wrap=True)
    console.print(table)
    if moves[0].level:
        print("The play-outs cannot tell the moves that are marked level apart.")
    print("The opponents are read as champions, and the champion plays on in every seat.")
    console.print(plain(f"The last column is how likely {agent} is to play each move."))
