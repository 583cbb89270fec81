"""Names that are short enough for a seat, and still tell agents apart."""

import re
from collections.abc import Iterator, Sequence

from .checks import printable

_LONGEST = 14
_FILE_TYPE = re.compile(r"\.(safetensors|onnx|zip)$")
_BETWEEN_FOLDERS, _BETWEEN_WORDS = r"[/\\]", r"[/\\_: -]"


def short_names(names: Sequence[str]) -> list[str]:
    """A short name for each. Of long paths that look alike, it keeps the parts that differ."""
    short = {name: printable(name) for name in names}
    long = [name for name in short if len(short[name]) > _LONGEST]
    stems = [_FILE_TYPE.sub("", short[name]) for name in long]
    for attempt in _attempts(stems):
        short.update(zip(long, attempt, strict=True))
        fit = all(0 < len(name) <= _LONGEST for name in attempt)
        if fit and len(set(short.values())) == len(short):
            break
    return [short[name] for name in names]


def _attempts(names: list[str]) -> Iterator[list[str]]:
    """The most telling first. The last is a number and an ending, which always differ."""
    for between in _BETWEEN_FOLDERS, _BETWEEN_WORDS:
        split = [re.split(between, name) for name in names]
        shared = {part for parts in split for part in parts if all(part in each for each in split)}
        yield [" ".join(part for part in parts if part not in shared) for parts in split]
    yield [_ending(re.split(_BETWEEN_FOLDERS, name.rstrip("/\\"))[-1], _LONGEST) for name in names]
    yield [f"{n}. {_ending(name, _LONGEST - len(f'{n}. '))}" for n, name in enumerate(names, 1)]


def _ending(name: str, room: int) -> str:
    return name if len(name) <= room else f"…{name[1 - room :]}"
