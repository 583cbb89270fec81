"""A user's mistake is a `UserError`. Each kind is also the built-in error that fits it."""

import contextlib
import os
import warnings
from collections.abc import Iterator


class UserError(Exception):
    """A mistake in what Blitz was given or asked to do. Commands show it without a traceback."""


class InputError(UserError, ValueError):
    """A wrong value, or a file with wrong content."""


class InputTypeError(UserError, TypeError):
    """An argument of the wrong type, or an unknown keyword."""


class CallOrderError(UserError, RuntimeError):
    """A call that has to wait for another, such as `step` before `reset`."""


class IllegalActionError(InputError):
    """An action that the rules or the action space do not allow. The game is unchanged."""


class NotFiniteError(InputError):
    """Weights that are infinite or not numbers."""


class MissingExtraError(UserError, ImportError):
    """An optional dependency is not installed."""


class FileError(UserError, OSError):
    """A file that cannot be read or written."""

    def __str__(self) -> str:
        return f"{self.filename}: {self.strerror}"


class MissingFileError(FileError, FileNotFoundError):
    """A file that is not there."""


@contextlib.contextmanager
def naming_file(path: str | os.PathLike[str]) -> Iterator[None]:
    """Report what the system refuses as a problem with this file."""
    try:
        yield
    except OSError as error:
        kind = MissingFileError if isinstance(error, FileNotFoundError) else FileError
        raise kind(error.errno, error.strerror or str(error), os.fspath(path)) from None


@contextlib.contextmanager
def reading(path: str | os.PathLike[str]) -> Iterator[None]:
    """Around code that only takes a stored file's content apart, which fails if that is damaged."""
    try:
        yield
    except UserError:
        raise
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged ({error!r})") from None


@contextlib.contextmanager
def reworded(before: str = "", after: str = "") -> Iterator[None]:
    """Add to an `InputError` where it was found, or what to do about it."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{before}{error}{after}") from error.__cause__


@contextlib.contextmanager
def warning_on_failure(picture: str | os.PathLike[str]) -> Iterator[None]:
    """A picture that cannot be drawn or written never costs the result that it shows."""
    try:
        yield
    except Exception as error:
        warnings.warn(f"{picture} was not drawn: {type(error).__name__}: {error}", stacklevel=1)
