"""Reading files as people save them, and writing files so that a crash loses nothing."""

import codecs
import io
import os
from pathlib import Path
from typing import TypeAlias

PathLike: TypeAlias = str | os.PathLike[str]


def user_path(path: PathLike) -> Path:
    """With `~` as the home folder. An unknown `~name` stays as it is, as in a shell."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def write_atomically(path: PathLike, content: bytes | str) -> None:
    """After a crash the file has its old content or its new, never a part."""
    target = user_path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def open_text(path: PathLike, errors: str = "strict") -> io.TextIOWrapper:
    """UTF-8 with or without a byte-order mark, or UTF-16 with one, as Windows tools write.

    The file is opened only once, so it may be a pipe.
    """
    file = user_path(path).open("rb")
    wide = file.peek().startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return io.TextIOWrapper(file, "utf-16" if wide else "utf-8-sig", errors)


def check_version(what: str, found: object, newest: int) -> None:
    if not isinstance(found, int) or isinstance(found, bool) or found < 1:
        raise ValueError(f"{what} has no valid format version (found {found!r})")
    if found > newest:
        raise ValueError(
            f"{what} has format version {found}, newer than the {newest} that this Blitz reads. "
            "Upgrade Blitz to open it."
        )
