"""The pieces of a report. Whatever a user chose goes through `literal`."""

import html
import re
from collections.abc import Iterable

from blitz_common import printable

_MARKUP = re.compile(r"[\\`*\[\]|~$@#:!{}]|(?<![^\W_])_|_(?![^\W_])|(?<=www)\.", re.IGNORECASE)


def literal(text: object) -> str:
    escaped = _MARKUP.sub(lambda found: f"\\{found[0]}", printable(str(text)))
    return html.escape(escaped, quote=False)


def table(headings: list[str], rows: Iterable[Iterable[object]], align: str = "--:") -> str:
    lines = [headings, ["---", *[align] * (len(headings) - 1)], *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def square(cells: dict[tuple[str, str], str]) -> str:
    """A table with a row and a column for each algorithm."""
    names = list(dict.fromkeys(row for row, _ in cells))
    lines = ([literal(a), *(cells.get((a, b), "") for b in names)] for a in names)
    return table(["", *map(literal, names)], lines)


def figure(name: str, players: int, caption: str) -> str:
    path = f"figures/{name}-{players}p"
    return f"![{name}, {players} players]({path}.png)\n\n{caption} [PDF]({path}.pdf)"
