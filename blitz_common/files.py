"""Reading files as people save them, and writing files so that a crash loses nothing."""

import contextlib
import io
import itertools
import os
import secrets
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeAlias

from .errors import InputError, naming_file

PathLike: TypeAlias = str | os.PathLike[str]

_PARTIAL = ".partial"
_CHUNK = 2**20


def user_path(path: PathLike) -> Path:
    """With `~` as the home folder. An unknown `~name` stays as it is, as in a shell."""
    expanded = Path(os.path.expanduser(path))  # noqa: PTH111
    with naming_file(path):
        expanded.exists()  # raises for a name that is too long, or in a folder that is closed
    return expanded


def check_size(path: PathLike, limit: int, read: int = 0) -> None:
    """Refuse a file of over `limit` bytes. A pipe's size shows only in how much has been `read`."""
    with naming_file(path):
        size = max(user_path(path).stat().st_size, read)
    if size > limit:
        raise InputError(
            f"{path} is larger than the {limit / 2**20:,g} MiB that such a file may be"
        )


def read_bytes(path: PathLike, limit: int) -> bytes:
    """All of a user's file or pipe, unless it has over `limit` bytes."""
    check_size(path, limit)
    content = io.BytesIO()
    with naming_file(path), user_path(path).open("rb") as file:
        while chunk := file.read(_CHUNK):  # one read of `limit` bytes would set them all aside
            content.write(chunk)
            check_size(path, limit, content.tell())
    return content.getvalue()


def read_text(path: PathLike, limit: int) -> str:
    return decode(read_bytes(path, limit), str(path))


def decode(content: bytes, what: str) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{what} is not text in UTF-8. Save it as UTF-8.") from None


def check_writable(path: PathLike, overwrite: bool) -> None:
    """Before long work, make sure that its result can go here. Nothing is left behind."""
    target = user_path(path).absolute()
    if target.exists() and not target.is_file():
        raise InputError(f"{path} is a folder or a device. Give the name of a file.")
    if target.exists() and not overwrite:
        raise InputError(
            f"{path} already exists. Give another name, or replace it with --force "
            "(in Python, overwrite=True)."
        )
    with naming_file(path):
        tempfile.TemporaryFile(dir=next(filter(os.path.lexists, target.parents))).close()


@contextlib.contextmanager
def claimed_file(path: PathLike, overwrite: bool) -> Iterator[Path]:
    """Where to write a result now: at `path`, or at NAME-2 if a file there has to stay."""
    if overwrite:
        yield user_path(path)
        return
    claimed = claim_new(user_path(path), lambda file: file.touch(exist_ok=False))
    try:
        yield claimed
    except BaseException:
        claimed.unlink(missing_ok=True)
        raise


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


def check_version(what: str, found: object, newest: int) -> None:
    if not isinstance(found, int) or isinstance(found, bool) or found < 1:
        raise InputError(f"{what} has no valid format version (found {found!r})")
    if found > newest:
        raise InputError(
            f"{what} has format version {found}, newer than the {newest} that this Blitz reads. "
            "Upgrade Blitz to open it."
        )
