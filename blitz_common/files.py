"""Reading files as people save them, and writing files so that a crash loses nothing."""

import codecs
import contextlib
import io
import itertools
import os
import secrets
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeAlias

from .errors import InputError, naming_file

PathLike: TypeAlias = str | os.PathLike[str]

_PARTIAL = ".partial"


def user_path(path: PathLike) -> Path:
    """With `~` as the home folder. An unknown `~name` stays as it is, as in a shell."""
    expanded = Path(os.path.expanduser(path))  # noqa: PTH111
    with naming_file(path):
        expanded.exists()  # raises for a name that is too long, or in a folder that is closed
    return expanded


def check_replaceable(path: PathLike, overwrite: bool) -> None:
    if user_path(path).exists() and not overwrite:
        raise InputError(
            f"{path} already exists. Give another name, or replace it with --force "
            "(in Python, overwrite=True)."
        )


def write_atomically(path: PathLike, content: bytes | str) -> None:
    """After a crash the file has its old content or its new, never a part."""
    target = user_path(path)
    with naming_file(target):
        target.parent.mkdir(parents=True, exist_ok=True)
        partial = target.with_name(f".{secrets.token_hex(8)}{_PARTIAL}")
        try:
            with partial.open("wb") as file:
                file.write(content.encode() if isinstance(content, str) else content)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)


def remove_partial_files(folder: Path) -> None:
    """Clear away what a killed writer left. Nobody else may be writing in this folder."""
    for file in folder.rglob(f".*{_PARTIAL}"):
        file.unlink(missing_ok=True)


def claim_new(path: Path, make: Callable[[Path], None]) -> Path:
    """The first of NAME, NAME-2 and so on that `make` can create, also if others try at once."""
    for candidate in numbered(path):
        with naming_file(candidate):
            candidate.parent.mkdir(parents=True, exist_ok=True)
            with contextlib.suppress(FileExistsError):
                make(candidate)
                break
    return candidate


def numbered(path: Path) -> Iterator[Path]:
    yield path
    yield from (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))


@contextlib.contextmanager
def open_text(path: PathLike, errors: str = "strict") -> Iterator[io.TextIOWrapper]:
    """UTF-8, or what its byte-order mark says. The file is opened once, so it may be a pipe."""
    with naming_file(path), user_path(path).open("rb") as file:
        wide = file.peek().startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        with io.TextIOWrapper(file, "utf-16" if wide else "utf-8-sig", errors) as text:
            yield text


def check_version(what: str, found: object, newest: int) -> None:
    if not isinstance(found, int) or isinstance(found, bool) or found < 1:
        raise InputError(f"{what} has no valid format version (found {found!r})")
    if found > newest:
        raise InputError(
            f"{what} has format version {found}, newer than the {newest} that this Blitz reads. "
            "Upgrade Blitz to open it."
        )
