"""Key presses: at once from a terminal, and by the word or letter from a pipe."""

import contextlib
import sys
from collections.abc import Iterator, Mapping


def is_terminal() -> bool:
    if sys.stdin is None or not sys.stdin.isatty():
        return False
    return sys.platform != "win32" or sys.stdout.isatty()  # Windows calls NUL a terminal too


def keyboard(words: Mapping[str, str]) -> Iterator[str]:
    """Keys in lower case, until input ends. In a pipe, `words` can stand for their keys."""
    return _terminal_keys() if is_terminal() else _piped_keys(words)


def _terminal_keys() -> Iterator[str]:
    import typer

    with contextlib.suppress(EOFError):  # Ctrl-D
        while key := typer.getchar():
            yield key.lower()


def _piped_keys(words: Mapping[str, str]) -> Iterator[str]:
    known = set(words.values())
    for line in sys.stdin or ():
        for word in line.lower().replace("\ufeff", "").replace(",", " ").split():
            # Only a run of keys is split up, so the letters of a mistyped word play no moves.
            yield from word if known.issuperset(word) else [words.get(word, word)]
