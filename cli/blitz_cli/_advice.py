"""A position as typed on the command line, and the advice on it as printed."""

import re

from rich.console import Console

from blitz_agents import Advice
from blitz_env import Position

from ._output import new_table

_OUT = "out"


def parse_tokens(text: str | None) -> int | list[int | None] | None:
    if text is None:
        return None
    words = text.lower().replace(",", " ").split()
    if not words or not all(word == _OUT or word.isdecimal() for word in words):
        raise ValueError(f'--tokens takes a number or "out" a seat, like "3,0,out", not {text!r}')
    tokens = [None if word == _OUT else int(word) for word in words]
    if tokens[0] is None:
        raise ValueError("--tokens starts with your own, and a seat that is out has no move")
    return tokens if len(tokens) > 1 else tokens[0]


def cards_by_seat(option: str, entries: list[str] | None) -> dict[int, str]:
    """Cards without a seat are those of the next one, which suits a table of two."""
    seats: dict[int, str] = {}
    for entry in entries or []:
        match = re.fullmatch(r"\s*(?:(\d+)\s*[:=])?([^:=]*)", entry)
        if not match:
            raise ValueError(f'{option} takes one SEAT:CARDS, like "1:QS 9S", not {entry!r}')
        seat = int(match[1] or 1)
        seats[seat] = f"{seats.get(seat, '')} {match[2]}"
    return seats


def show_advice(position: Position, moves: list[Advice]) -> None:
    print(position)
    table = new_table("move", "lives lost", "95% interval")
    for place, move in enumerate(moves, 1):
        low, high = move.interval
        table.add_row(
            f"{place}. {move.move}", f"[bold]{move.lives_lost:.3f}", f"{low:.3f}–{high:.3f}"
        )
    Console().print(table)
    best, second = moves[:2]
    if second.interval[0] <= best.interval[1]:
        print(f"The intervals of {best.move} and {second.move} overlap.")
    print("Expected by the end of this round, if all then play as `threshold` does.")
