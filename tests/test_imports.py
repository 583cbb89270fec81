"""Which package may import which."""

import ast
import subprocess
import sys
from importlib.util import resolve_name
from pathlib import Path

import blitz_env

ROOT = Path(__file__).parents[1]
LAYERS = ["blitz_env", "agents/blitz_agents", "train/blitz_train", "cli/blitz_cli"]
PACKAGES = [Path(layer).name for layer in LAYERS]


def project_imports():
    """(file, its package, a project module that it imports), by statement or by name."""
    for layer in LAYERS:
        for path in (ROOT / layer).rglob("*.py"):
            package = ".".join(path.parent.relative_to((ROOT / layer).parent).parts)
            for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
                for name in imported_by(node):
                    module = resolve_name(name, package)
                    if module.split(".")[0] in PACKAGES:
                        yield path.name, package, module


def imported_by(node):
    match node:
        case ast.Import(names=names):
            return [alias.name for alias in names]
        case ast.ImportFrom(module=module, names=names, level=level):
            prefix = "." * level + (f"{module}." if module else "")
            return [prefix + alias.name for alias in names]
        case ast.Call(func=function, args=[ast.Constant(value=str(name)), *_]):
            return [name] if ast.unparse(function).endswith(("import_module", "require")) else []
    return []


def test_imports_point_one_way_with_one_exception():
    def layer(module):
        return PACKAGES.index(module.split(".")[0])

    upward = [each for each in project_imports() if layer(each[2]) > layer(each[1])]
    assert upward == [("_opponents.py", "blitz_env", "blitz_agents")]


def test_kernel_folders_import_only_what_their_cache_key_covers():
    found = [each for each in project_imports() if each[1].endswith(("._engine", "._kernels"))]
    strays = [
        (file, module)
        for file, package, module in found
        if not module.startswith((f"{package}.", "blitz_env._engine."))
    ]
    assert found and not strays


def test_kernels_live_only_in_kernel_folders():
    homes = {each[1] for each in project_imports() if each[2] == "blitz_env._engine.jit.kernel"}
    assert {home.split(".")[-1] for home in homes} == {"_engine", "_kernels"}


def test_importing_the_game_is_light(tmp_path):
    code = "import sys, blitz_env; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).split()
    assert not {*PACKAGES[1:], "torch", "PIL", "matplotlib", "ray"} & set(loaded)


def test_every_exported_name_exists():
    assert all(hasattr(blitz_env, name) for name in blitz_env.__all__)
