"""What all figures share. Importing this needs Matplotlib."""

import io
import textwrap
from collections.abc import Iterable
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font

from .files import write_atomically

LINE_INCHES = 0.18  # the height of a line of a label
_DPI = 200
_LONGEST_LINE = 36


def label(name: str) -> str:
    """A user's name, whole, as Matplotlib shows it literally. A long one is wrapped.

    A letter that no font in use has is written as its number, since all those would look alike.
    """
    families = [FontProperties(family=[each]) for each in matplotlib.rcParams["font.family"]]
    fonts = [get_font(findfont(each)) for each in families]

    def shown(letter: str) -> str:
        drawn = letter.isprintable() and any(font.get_char_index(ord(letter)) for font in fonts)
        return letter if drawn else ascii(letter)[1:-1]

    text = "".join(map(shown, name))
    return "\n".join(textwrap.wrap(text, _LONGEST_LINE, drop_whitespace=False)).replace("$", r"\$")


def lines_of(labels: Iterable[str]) -> int:
    """How many the tallest has."""
    return max(each.count("\n") for each in labels) + 1


def save(figure: Figure, path: Path) -> None:
    picture = io.BytesIO()
    # Journals refuse Type 3 fonts, Matplotlib's default.
    with matplotlib.rc_context({"pdf.fonttype": 42}):
        figure.savefig(picture, format=path.suffix[1:].lower(), dpi=_DPI, bbox_inches="tight")
    write_atomically(path, picture.getvalue())
