"""A user's own Python files, carried to a machine that does not have them."""

import ast
import contextlib
import importlib.util
import site
import sys
import sysconfig
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from ..errors import InputError

_MAX_BYTES = 32 * 2**20
_BLITZ = {"blitz_common", "blitz_env", "blitz_agents", "blitz_train", "blitz_cli"}


def collect(modules: Iterable[str]) -> dict[str, bytes]:
    """The sources of these modules and of those they import, leaving out what is installed."""
    files: dict[str, bytes] = {}
    waiting, seen, size = list(modules), {"__main__", *_BLITZ, *sys.stdlib_module_names}, 0
    while waiting:
        name = waiting.pop().partition(".")[0]
        if name in seen:
            continue
        seen.add(name)
        for root, path in _own_files(name):
            source = files[path.relative_to(root).as_posix()] = path.read_bytes()
            if (size := size + len(source)) > _MAX_BYTES:
                raise InputError(
                    f"With {name}, your code is over the {_MAX_BYTES // 2**20} MiB that can "
                    "travel with a job. Install it on the cluster's machines and this one."
                )
            waiting += _imports(source)
    return files


def _own_files(name: str) -> Iterator[tuple[Path, Path]]:
    """Each file of a top-level module or package, with the folder it is imported from."""
    try:
        spec = importlib.util.find_spec(name)
    except (ImportError, ValueError):
        return
    if spec is None:
        return
    libraries = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    for location in spec.submodule_search_locations or [spec.origin or ""]:
        place = Path(location)
        if not any(place.is_relative_to(library) for library in libraries):
            paths = place.rglob("*.py") if spec.submodule_search_locations else [place]
            yield from ((place.parent, p) for p in paths if p.suffix == ".py" and p.is_file())


def _imports(source: bytes) -> Iterator[str]:
    with contextlib.suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                yield node.module


@contextlib.contextmanager
def importable(files: Mapping[str, bytes]) -> Iterator[None]:
    """Let these files be imported for a while, before any others of their names."""
    names = {Path(file).parts[0].removesuffix(".py") for file in files}
    with tempfile.TemporaryDirectory(prefix="blitz-code-") as folder:
        for file, source in files.items():
            path = Path(folder, file)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(source)
        for module in [name for name in sys.modules if name.partition(".")[0] in names]:
            del sys.modules[module]
        sys.path.insert(0, folder)
        try:
            yield
        finally:
            sys.path.remove(folder)
