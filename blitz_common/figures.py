"""What all figures share. Importing this needs Matplotlib."""

import hashlib
import io
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from .checks import printable
from .files import write_atomically

_DPI = 200
_LONGEST_LABEL, _KEPT = 36, 14  # a longer one keeps this much of each end


def label(name: str) -> str:
    """A user's name as Matplotlib shows it literally. Names that differ still do."""
    text = printable(name)
    if len(text) > _LONGEST_LABEL:
        text = f"{text[:_KEPT]}…{text[-_KEPT:]}"
    if text != name:
        text += f" #{hashlib.sha256(ascii(name).encode()).hexdigest()[:6]}"
    return text.replace("$", r"\$")


def save(figure: Figure, path: Path) -> None:
    picture = io.BytesIO()
    # Journals refuse Type 3 fonts, Matplotlib's default.
    with matplotlib.rc_context({"pdf.fonttype": 42}):
        figure.savefig(picture, format=path.suffix[1:].lower(), dpi=_DPI, bbox_inches="tight")
    write_atomically(path, picture.getvalue())
