"""Dataclasses of settings whose values are checked against their types and ranges."""

import dataclasses
import math
import numbers
import os
import typing
from collections.abc import Mapping
from typing import Annotated, Any, TypeVar

from blitz_common import InputError, one_of, unknown
from blitz_common.models import Range

MAX_LAYER = 8192
Settings = TypeVar("Settings")

Share = Annotated[float, Range(0, 1)]
Weight = Annotated[float, Range(0, 10)]  # of a term in a loss
Layers = tuple[Annotated[int, Range(1, MAX_LAYER)], ...]
Threads = Annotated[int, Range(1, 256)]


def setting(
    default: Any, low: float = 0, high: float = math.inf, choices: tuple[str, ...] = ()
) -> Any:
    """A dataclass field. The limits apply to a number, or to each number of a tuple."""
    return dataclasses.field(default=default, metadata={"range": (low, high), "choices": choices})


def setting_names(kind: Any) -> list[str]:
    if hasattr(kind, "parse"):
        return list(kind.model_fields)
    return [field.name for field in dataclasses.fields(kind)]


def make_settings(kind: type[Settings], values: Mapping[str, Any]) -> Settings:
    if hasattr(kind, "parse"):
        return kind.parse(values)
    fields = {field.name: field for field in dataclasses.fields(kind)}  # type: ignore[arg-type]
    types = typing.get_type_hints(kind)
    for name in values:
        if name not in fields:
            raise InputError(unknown("setting", name, fields))
    return kind(**{name: _checked(fields[name], types[name], values[name]) for name in values})


def _checked(field: dataclasses.Field[Any], kind: Any, value: Any) -> Any:
    name = field.name
    if typing.get_origin(kind) is tuple:
        items = value if isinstance(value, list | tuple) else [value]
        return tuple(_checked(field, typing.get_args(kind)[0], item) for item in items)
    if kind is bool:
        return one_of(name, value, (True, False))
    if kind is str:
        if not isinstance(value, str | os.PathLike):
            raise InputError(f"{name} must be text, not {value!r}")
        choices, text = field.metadata.get("choices"), os.fspath(value)
        return one_of(name, text.strip().lower(), choices) if choices else text
    return checked_number(name, value, kind, *field.metadata.get("range", (0, math.inf)))


def checked_number(name: str, value: Any, kind: type, low: float, high: float) -> Any:
    """An int or a float within limits. A float like 1e6 counts as a whole number."""
    number: Any = value
    if (
        isinstance(value, bool)
        or not isinstance(value, numbers.Real)
        or not (low <= number <= high and number != math.inf)
        or (kind is int and number != int(number))
    ):
        noun = "a whole number" if kind is int else "a number"
        span = f"of {low:,} or more" if high == math.inf else f"from {low:,} to {high:,}"
        raise InputError(f"{name} must be {noun} {span}, not {value!r}")
    return kind(value)
