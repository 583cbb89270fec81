"""The record file: one match a line, only ever appended to."""

import json
import os
import re
import warnings
from collections.abc import Generator, Iterator
from contextlib import AbstractContextManager, closing
from pathlib import Path
from typing import Any

from blitz_common import (
    InputError,
    PathLike,
    check_size,
    check_writable,
    decode,
    naming_file,
    reworded,
    user_path,
)

from .transcript import FORMAT, check_format

MAX_FILE_BYTES = 4 * 2**30  # over a million matches
MAX_LINE_BYTES = 100_000_000  # 16 players with 99 tokens and 120 laps need under half
_OPENING = f'{{"format":"{FORMAT}"'
_BEFORE_OPENING = re.compile(rf'(?=\{{"format": ?"{FORMAT}")')


def naming_line(path: PathLike, line: int) -> AbstractContextManager[None]:
    return reworded(f"{path}, line {line}: ")


def read_lines(path: PathLike) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each whole record's line number and JSON. Warns of the lines that were cut off."""
    cut_off = []
    for line, fields in _scan(path):
        if fields is None:
            cut_off.append(line)
        else:
            yield line, fields
    for line in cut_off:
        warnings.warn(f"{path}, line {line} is cut off, so that match is left out", stacklevel=3)


def open_for_records(path: PathLike) -> None:
    """Create the file, or make sure that it holds records and can take more."""
    file = user_path(path)
    if file.exists():
        if not file.is_file():
            raise InputError(f"Will not add records to {path}: it is not a regular file")
        with reworded("Will not add records: "), closing(_scan(path)) as lines:
            next((fields for _, fields in lines if fields), None)
    else:
        check_writable(path, overwrite=True)
    with naming_file(path):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.open("ab").close()


def append_lines(path: Path, lines: str) -> None:
    """One write, so that processes which share the file do not split each other's lines."""
    with naming_file(path), path.open("a+b") as file:
        if file.seek(0, os.SEEK_END):
            file.seek(-1, os.SEEK_END)
            if file.read(1) != b"\n":
                lines = "\n" + lines
        file.write(lines.encode())


def _scan(path: PathLike) -> Generator[tuple[int, dict[str, Any] | None], None, None]:
    """Line numbers with their JSON, or with None for a line that was cut off."""
    check_size(path, MAX_FILE_BYTES)
    holds_records, read = False, 0
    with naming_file(path), user_path(path).open("rb") as file:
        for line, content in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES + 1), b""), 1):
            check_size(path, MAX_FILE_BYTES, read := read + len(content))
            with naming_line(path, line):
                if len(content) > MAX_LINE_BYTES:
                    raise InputError(f"a record is at most {MAX_LINE_BYTES:,} bytes long")
                for record in _records_in(decode(content, "this")):
                    fields = _parse(record, holds_records)
                    holds_records |= fields is not None
                    yield line, fields


def _records_in(text: str) -> Iterator[str]:
    """One, unless a file without its last newline was joined to another."""
    for part in _BEFORE_OPENING.split(text):
        # Joined files have byte-order marks inside, and a crash can leave zeros.
        if record := part.strip(" \t\r\n\ufeff\0"):
            yield record


def _is_cut_off(text: str, holds_records: bool) -> bool:
    """It starts like a record and never closes. Later appends can leave it in mid-file."""
    start = text[: 2 * len(_OPENING)].replace(" ", "")[: len(_OPENING)]
    opens = _OPENING.startswith(start) or (holds_records and start.startswith("{"))
    return opens and text.count("{") > text.count("}")


def _parse(text: str, holds_records: bool) -> dict[str, Any] | None:
    try:
        fields = json.loads(text)
    except (ValueError, RecursionError) as error:
        if _is_cut_off(text, holds_records):
            return None
        where = f" at column {error.colno}" if isinstance(error, json.JSONDecodeError) else ""
        raise InputError(
            f"this is not a Blitz match record, which is one line of JSON (invalid{where})"
        ) from None
    check_format(fields)
    return fields
