import dataclasses
import json
from typing import Annotated

import typer

from .._options import HouseRules, Json, Seed, make_rules

_BUDGET = 20_000_000
_BY_SEAT = "SEAT:CARDS"


def command(
    hand: Annotated[str, typer.Option(help='Like "AH 9H 4C". Four cards if you are to discard.')],
    discard: Annotated[str | None, typer.Option(help="The top discard.")] = None,
    taken: Annotated[
        str | None, typer.Option(help="In place of --discard: the one of your four you just took.")
    ] = None,
    players: Annotated[
        int | None, typer.Option(help="The table size, 2 (default) to 16. You are seat 0.")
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
    rule: HouseRules = None,
    budget: Annotated[
        int, typer.Option(help="Simulated moves. More narrow the interval.")
    ] = _BUDGET,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Rank the moves in a position by the lives they are expected to cost this round."""
    from blitz_agents import Search
    from blitz_env import Position

    from .._advice import cards_by_seat, parse_tokens, show_advice

    position = Position(
        hand,
        discard,
        players=players,
        lap=lap,
        tokens=parse_tokens(tokens),
        dealer=dealer,
        knocker=knocker,
        known=cards_by_seat("--known", known),
        discarded=cards_by_seat("--discarded", discarded),
        passed=cards_by_seat("--passed", passed),
        taken=taken,
        buried=buried,
    )
    rules = make_rules(position.players, rule)
    moves = Search(rules, budget=budget, seed=seed).advise(position.observe(rules))
    if as_json:
        print(json.dumps({"moves": [dataclasses.asdict(move) for move in moves]}))
    else:
        show_advice(position, moves)
