"""What all figures share. Importing this needs Matplotlib."""

import io
import warnings
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from .checks import printable
from .files import write_atomically

_DPI = 200
_LONGEST_LABEL = 36


def label(name: str) -> str:
    """A user's name as Matplotlib shows it literally. A long one loses its middle."""
    text, half = printable(name), _LONGEST_LABEL // 2
    if len(text) > _LONGEST_LABEL:
        text = f"{text[: half - 1]}…{text[-half:]}"
    return text.replace("$", r"\$")


def save(figure: Figure, path: Path) -> None:
    picture = io.BytesIO()
    # Journals refuse Type 3 fonts, Matplotlib's default.
    with matplotlib.rc_context({"pdf.fonttype": 42}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(picture, format=path.suffix[1:].lower(), dpi=_DPI, bbox_inches="tight")
    write_atomically(path, picture.getvalue())
