"""Checks of what users give, and the words for what is wrong with it."""

import difflib
import importlib
import inspect
import numbers
from collections.abc import Callable, Collection, Iterable
from types import ModuleType
from typing import Any

from .errors import InputError, MissingExtraError


def require(module: str, extra: str) -> ModuleType:
    """Import a module, or name the extra that provides what it needs."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"This needs {error.name}, from Blitz's '{extra}' extra. "
            f'In a clone of Blitz, run: pip install ".[{extra}]"'
        ) from error


def as_list(given: Any) -> list[Any]:
    """Where users may pass one thing, or a list or tuple of them."""
    return list(given) if isinstance(given, list | tuple) else [given]


def is_whole(value: Any) -> bool:
    return isinstance(value, numbers.Integral) and not isinstance(value, bool)


def whole(name: str, value: Any, low: int, high: int | None = None) -> int:
    if not is_whole(value) or value < low or (high is not None and value > high):
        span = f"of {low:,} or more" if high is None else f"from {low:,} to {high:,}"
        raise InputError(f"{name} must be a whole number {span}, not {value!r}")
    return int(value)


def one_of(name: str, value: Any, choices: Collection[Any]) -> Any:
    for choice in choices:
        if isinstance(value, str | numbers.Number | None) and value == choice:
            return choice
    raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")


def nearest(name: Any, known: Iterable[str]) -> str | None:
    return next(iter(difflib.get_close_matches(str(name).lower(), known, n=1)), None)


def unknown(kind: str, name: Any, known: Collection[str]) -> str:
    """A message for a name that is not known, with the nearest one that is."""
    meant = nearest(name, known)
    hint = f"Did you mean {meant!r}?" if meant else f"Known: {', '.join(known)}."
    return f"Unknown {kind} {name!r}. {hint}"


def check_takes(name: str, function: Callable[..., Any], *parameters: str) -> None:
    """Refuse a user's function that cannot be called with these, before Python does it rudely."""
    if not callable(function):
        raise InputError(f"{name} must be a function, not a {type(function).__name__}")
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):  # compiled functions may have none
        return
    try:
        signature.bind(*parameters)
    except TypeError:
        raise InputError(f"{name} must take ({', '.join(parameters)}), not {signature}") from None


def printable(text: str) -> str:
    """Users' text without the control characters that a terminal would obey."""
    return "".join(letter if letter.isprintable() else " " for letter in text)
