"""Key presses: at once from a terminal, and by the word or letter from a pipe."""

import os
import re
import sys
from collections.abc import Generator, Iterator, Mapping
from contextlib import closing, contextmanager

_INTERRUPT, _END_OF_INPUT = "\x03", ("\x04", "\x1a")  # Ctrl-C; Ctrl-D and Windows' Ctrl-Z
_WINDOWS_PREFIXES = ("\x00", "\xe0")  # an arrow or function key's code follows
# An arrow or function key sends a sequence whose letters must not count as keys.
_KEY = re.compile(r"\x1b(?:\[+[0-?]*[ -/]*[@-~]|O.|.)?|.", re.DOTALL)
_CHUNK = 1024


def is_terminal() -> bool:
    if sys.stdin is None or not sys.stdin.isatty():
        return False
    if sys.platform == "win32":
        return sys.stdout.isatty()  # Windows calls NUL a terminal too
    return True


@contextmanager
def keyboard(words: Mapping[str, str]) -> Iterator[Iterator[str]]:
    """Keys in lower case, until input ends. In a pipe, `words` can stand for their keys."""
    if not is_terminal():
        yield _piped_keys(words)
    else:
        with _unbuffered(), closing(_terminal_keys()) as keys:
            yield keys


def _piped_keys(words: Mapping[str, str]) -> Iterator[str]:
    known = set(words.values())
    for line in sys.stdin or ():
        for word in line.lower().replace("\ufeff", "").replace(",", " ").split():
            # Only a run of keys is split up, so the letters of a mistyped word play no moves.
            yield from word if known.issuperset(word) else [words.get(word, word)]


def _terminal_keys() -> Generator[str, None, None]:
    while pressed := _read_presses():
        for key in pressed:
            if key == _INTERRUPT:
                raise KeyboardInterrupt
            if key in _END_OF_INPUT:
                return
            yield key.lower()


if sys.platform == "win32":
    import msvcrt
    from contextlib import nullcontext as _unbuffered

    def _read_presses() -> list[str]:
        key = msvcrt.getwch()
        return [key + msvcrt.getwch() if key in _WINDOWS_PREFIXES else key]

else:
    import termios
    import tty

    @contextmanager
    def _unbuffered() -> Iterator[None]:
        settings = termios.tcgetattr(sys.stdin)
        try:
            tty.setcbreak(sys.stdin, termios.TCSANOW)
            yield
        finally:
            # Flushing keeps keys that were typed ahead from reaching the shell.
            termios.tcsetattr(sys.stdin, termios.TCSAFLUSH, settings)

    def _read_presses() -> list[str]:
        return _KEY.findall(os.read(sys.stdin.fileno(), _CHUNK).decode(errors="replace"))
