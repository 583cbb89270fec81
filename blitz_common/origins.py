"""Digests of the user's own files and code, which a stored result keeps to notice an edit."""

import contextlib
import dataclasses
import functools
import hashlib
import importlib.util
import inspect
import io
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from importlib.machinery import ModuleSpec, PathFinder
from modulefinder import ModuleFinder
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle
import numpy as np

from .errors import naming_file
from .files import PathLike

_BLITZ = {"blitz_common", "blitz_env", "blitz_agents", "blitz_train", "blitz_cli"}
_LIBRARIES = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())


def file_digest(path: PathLike) -> str:
    with naming_file(path), Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def module_digests(module_name: str) -> dict[str, str]:
    """By name, for this module and all that it imports, as far as they are the user's own."""
    finder = _OwnModules()
    finder.follow(module_name)
    return finder.digests()


def code_digests(code: Any, *, with_data: bool = False) -> dict[str, str]:
    """As `module_digests`, for a function, a class or an object.

    What a script or a notebook defines counts by itself, with the functions, classes and constants
    that it uses, under the name `__main__`. The lines that only call Blitz may thus change.
    `with_data` counts its lists, arrays and dataclasses too. That suits code that runs in another
    process, whereas code that runs here may collect its results in them.
    """
    finder = _OwnModules()
    finder.with_data = with_data
    text = "\n".join(finder.describe(code, {}))
    in_script = {"__main__": hashlib.sha256(text.encode()).hexdigest()} if text else {}
    return in_script | finder.digests()


def module_files(names: Iterable[str]) -> dict[str, Path]:
    """The files that another machine needs to import these modules, by their places in a folder.

    A package goes whole, since it may import its parts by names that it works out.
    """
    finder, files = _OwnModules(), {}
    for name in names:
        finder.follow(name)
    for name, module in finder.modules.items():
        if "." in name:
            continue
        if not module.__path__:
            files[Path(module.__file__).name] = Path(module.__file__)
        for folder in module.__path__:
            found = Path(folder).rglob("*.py")
            files |= {str(name / file.relative_to(folder)): file for file in found}
    return files


def modules_in_pickle(thing: Any) -> set[str]:
    """Those that unpickling this will import."""
    names = set()

    class Noting(cloudpickle.Pickler):
        def reducer_override(self, part: Any) -> Any:
            if isinstance(part, type | FunctionType | ModuleType):
                names.add(str(getattr(part, "__module__", part.__name__)))
            return super().reducer_override(part)

    Noting(io.BytesIO()).dump(thing)
    return names


class _OwnModules(ModuleFinder):
    """Follows imports without running them, and stops at Blitz and at what is installed."""

    modules: dict[str, Any]
    with_data = False

    def digests(self) -> dict[str, str]:
        files = {name: self.modules[name].__file__ for name in sorted(self.modules)}
        return {name: file_digest(file) for name, file in files.items() if file}

    def follow(self, name: str) -> None:
        with contextlib.suppress(ImportError):
            self.import_hook(name)

    def import_module(self, partname: str, fqname: str, parent: Any) -> Any:
        """Replaces the inherited search, which fails on a namespace package."""
        if fqname not in self.modules and (spec := _own_spec(partname, parent)):
            module: Any = self.add_module(fqname)
            module.__file__ = spec.origin
            module.__path__ = list(spec.submodule_search_locations or ())
            if spec.origin and spec.origin.endswith(".py"):
                with contextlib.suppress(SyntaxError, ImportError):  # as importing it will say
                    self.scan_code(compile(Path(spec.origin).read_bytes(), fqname, "exec"), module)
        return self.modules.get(fqname)

    def describe(self, thing: Any, seen: dict[int, Any]) -> Iterator[str]:
        """What a script says of this thing. Whatever lives in a module is followed there."""
        if isinstance(thing, str | bytes | int | float | Path | None):
            yield ascii(thing)
        elif isinstance(thing, ModuleType):
            self.follow(thing.__name__)
        elif id(thing) not in seen:
            seen[id(thing)] = thing
            for part in self._parts(thing):
                yield from self.describe(part, seen)

    def _parts(self, thing: Any) -> list[Any]:
        match thing:
            case tuple():
                return list(thing)
            case dict():
                return list(thing.items())
            case functools.partial():
                return [thing.func, thing.args, thing.keywords]
            case staticmethod() | classmethod():
                return [thing.__func__]
            case CodeType():
                return [thing.co_code, thing.co_names, thing.co_consts]
            case FunctionType(__module__="__main__"):
                self.scan_code(thing.__code__, self.add_module("__main__"))
                used = [thing.__globals__.get(name) for name in _names_in(thing.__code__)]
                enclosed = inspect.getclosurevars(thing).nonlocals
                return [thing.__code__, thing.__defaults__, thing.__kwdefaults__, enclosed, *used]
            case type(__module__="__main__"):
                members = vars(thing).items()
                own = [item for item in members if callable(item[1]) or item[0][:2] != "__"]
                return [thing.__bases__, *own]
            case FunctionType() | type():
                self.follow(str(thing.__module__))
                return []
            case list() if self.with_data:
                return thing
            case np.ndarray() if self.with_data:
                return [thing.tolist()]
            case _ if self.with_data and dataclasses.is_dataclass(thing):
                fields = dataclasses.fields(thing)
                return [type(thing), *(getattr(thing, field.name) for field in fields)]
        return [type(thing)]


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _own_spec(name: str, package: Any) -> ModuleSpec | None:
    if package:
        return PathFinder.find_spec(name, package.__path__)
    if name in {"", "__main__", *_BLITZ, *sys.stdlib_module_names}:
        return None
    try:
        spec = importlib.util.find_spec(name)
    except ValueError:  # a module that was made by hand
        return None
    if spec is None:
        return None
    places = [spec.origin] if spec.has_location else spec.submodule_search_locations or []
    own = any(not any(map(Path(str(place)).is_relative_to, _LIBRARIES)) for place in places)
    return spec if own else None
