"""Typed settings and stored documents. Importing this imports pydantic, so the core does not."""

import json
import math
import numbers
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Literal, Self, get_origin

import pydantic
from pydantic_core import CoreSchema, ErrorDetails, core_schema

from . import __version__
from .checks import unknown
from .errors import InputError, reading, reworded
from .files import check_version, read_text, write_atomically

_MAX_DOCUMENT_BYTES = 2**27


@dataclass(frozen=True)
class Range:
    """The limits of a number: `Annotated[int, Range(1, 100)]`. 1e6 is whole; True is no number."""

    low: float = 0
    high: float = math.inf

    def __get_pydantic_core_schema__(
        self, kind: type, handler: pydantic.GetCoreSchemaHandler
    ) -> CoreSchema:
        noun = "a whole number" if kind is int else "a number"
        low, high = self.low, self.high
        span = f"of {low:,} or more" if high == math.inf else f"from {low:,} to {high:,}"

        def check(value: Any) -> Any:
            is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
            fits = is_number and low <= value <= high and value != math.inf
            if not fits or (kind is int and value % 1):
                raise ValueError(f"should be {noun} {span}")
            return kind(value)

        return core_schema.no_info_before_validator_function(check, handler(kind))


class Model(pydantic.BaseModel):
    """A typed record that does not change. `replace` gives a changed copy."""

    model_config = pydantic.ConfigDict(frozen=True, ser_json_inf_nan="constants", defer_build=True)

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        """The model of these values, or an `InputError` that says what is wrong with them."""
        try:
            return cls.model_validate(values)
        except pydantic.ValidationError as error:
            raise InputError(_in_words(error.errors()[0])) from None

    def replace(self, **changes: Any) -> Self:
        return self.parse(dict(self) | changes)


class Settings(Model):
    """Values that people type: a choice may be in any case, and a lone value stands for a list."""

    @pydantic.model_validator(mode="before")
    @classmethod
    def _as_meant(cls, values: Any) -> Any:
        if not isinstance(values, Mapping):
            return values
        fields = cls.model_fields
        for name in values:
            if name not in fields:
                raise InputError(unknown("setting", name, fields))
        return {name: _tidy(value, fields[name].annotation) for name, value in values.items()}


class Document(Model):
    """A JSON file that names its format and version. A subclass sets both."""

    FORMAT: ClassVar[str]
    VERSION: ClassVar[int] = 1

    def write(self, path: Path) -> None:
        header = {"format": self.FORMAT, "version": self.VERSION, "blitz": __version__}
        write_atomically(path, json.dumps(header | self.model_dump(mode="json"), indent=1) + "\n")

    @classmethod
    def read(cls, path: Path, migrate: Callable[[dict[str, Any]], dict[str, Any]] = dict) -> Self:
        """`migrate` gets the content, with its "version", and returns it in today's shape."""
        with reading(path):
            content = json.loads(read_text(path, _MAX_DOCUMENT_BYTES))
        if not isinstance(content, dict) or content.get("format") != cls.FORMAT:
            raise InputError(f"{path} is not a {cls.FORMAT} file")
        check_version(str(path), content.get("version"), cls.VERSION)
        with reading(path), reworded(f"{path} is damaged: "):
            return cls.parse(migrate(content))


def _tidy(value: Any, kind: Any = None) -> Any:
    if get_origin(kind) is tuple:
        return [*map(_tidy, value if isinstance(value, list | tuple | range) else [value])]
    if get_origin(kind) is Literal and isinstance(value, str):
        return value.strip().lower()
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _in_words(error: ErrorDetails) -> str:
    name = ".".join(part for part in error["loc"] if isinstance(part, str))
    if isinstance(cause := error.get("ctx", {}).get("error"), InputError):
        return str(cause)
    if error["type"] == "missing":
        return f"{name} is missing"
    _, should, wanted = error["msg"].partition("should ")
    if not should:
        return f"{name}: {error['msg']}"
    wanted = "be text" if error["type"] == "string_type" else wanted.partition(", unable")[0]
    return f"{name} must {wanted}, not {error['input']!r}".lstrip()
