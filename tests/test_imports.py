"""Which package and folder may import which, and who may move a game on."""

import ast
import subprocess
import sys
from importlib.util import resolve_name
from pathlib import Path

import pytest

import blitz_agents
import blitz_env
import blitz_train
from blitz_env.internal import engine

ROOT = Path(__file__).parents[1]
# Each package's folders, lowest first. Imports point only towards the start of these lists.
LAYERS = {
    "blitz_common": [],
    "blitz_env": ["_engine", "_spec", "_records", "_game", "_render", "_adapters", "_analysis"],
    "agents/blitz_agents": [
        "_kernels",
        "_players",
        "_exact",
        "_arena",
        "_advice",
        "_session",
        "_terminal",
    ],
    "train/blitz_train": [
        "_kernels",
        "_vec_env",
        "_algorithms",
        "_migrations",
        "_runs",
        "_benchmark",
    ],
    "cli/blitz_cli": [],
}
FOLDERS = {Path(place).name: folders for place, folders in LAYERS.items()}
PACKAGES = list(FOLDERS)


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


def modules():
    """Each source file's dotted name as a list, and the nodes of its code."""
    for place in LAYERS:
        for path in (ROOT / place).rglob("*.py"):
            name = path.with_suffix("").relative_to((ROOT / place).parent).parts
            yield list(name), list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))


MODULES = list(modules())
IMPORTS = [
    (source, target)
    for source, nodes in MODULES
    for node in nodes
    for name in imported_by(node)
    if (target := resolve_name(name, ".".join(source[:-1])).split("."))[0] in PACKAGES
]
BETWEEN_PACKAGES = [(source, target) for source, target in IMPORTS if source[0] != target[0]]


def is_baseline(name):
    """These are written as a user would write them."""
    return name[-2] == "baselines" and name[-1] != "__init__"


def test_the_baselines_use_only_public_names():
    used = [target for source, target in IMPORTS if is_baseline(source)]
    public = (b[1] in ["kit", *getattr(sys.modules[b[0]], "__all__", ())] for b in used)
    assert used and all(public)


def test_packages_import_one_way_with_one_exception():
    upward = [(a, b) for a, b in IMPORTS if PACKAGES.index(b[0]) > PACKAGES.index(a[0])]
    assert upward == [(["blitz_env", "_adapters", "seam"], ["blitz_agents"])]


@pytest.mark.parametrize("package", [name for name in PACKAGES if FOLDERS[name]])
def test_folders_import_one_way(package):
    order = FOLDERS[package]
    inside = [(a, b) for a, b in IMPORTS if a[0] == b[0] == package and a[1] in order]
    inside = [(a, b) for a, b in inside if not is_baseline(a)]
    assert inside and not [(a, b) for a, b in inside if b[1] not in order[: order.index(a[1]) + 1]]
    present = {name[1] for name, _ in MODULES if name[0] == package and len(name) > 2}
    assert present - {"internal"} == set(order)


def test_packages_keep_out_of_each_others_private_modules():
    def private(part):
        return part.startswith("_") and not part.endswith("__")

    assert not [(a, b) for a, b in BETWEEN_PACKAGES if any(map(private, b))]


def test_the_command_line_uses_only_what_a_user_can_call():
    used = {".".join(b) for a, b in BETWEEN_PACKAGES if a[0] == "blitz_cli"}
    public = {
        package.__name__: package.__all__ for package in (blitz_env, blitz_agents, blitz_train)
    }
    allowed = {f"{package}.{name}" for package in public for name in public[package]}
    assert not {name for name in used - allowed - set(public) if "blitz_common" not in name}


def test_only_the_game_set_moves_a_game_on():
    def calls(names):
        return {
            ".".join(name)
            for name, nodes in MODULES
            for node in nodes
            if isinstance(node, ast.Attribute) and ast.unparse(node).endswith(names)
            if "_engine" not in name
        }

    harmless = {"REFUSED", "ROUND_ENDED", "replace_illegal", "choose_dealers"}
    users = {
        ".".join(source)
        for source, target in IMPORTS
        if target[:3] == ["blitz_env", "_engine", "kernels"] and target[-1] not in harmless
    }
    sets = {"blitz_env._game.game_set", "blitz_env._game.one_game"}
    assert calls(("writer.step", "_recorder")) == sets
    assert users == sets | {"blitz_env._game.recorder"}  # which plays a scratch copy again


def test_kernel_folders_import_only_what_their_cache_key_covers():
    found = [(a, b) for a, b in IMPORTS if a[1] in ("_engine", "_kernels")]
    found.remove((["blitz_env", "_engine", "jit"], ["blitz_common", "InputError"]))  # not compiled
    strays = [b for a, b in found if b[:2] != a[:2] and b[:3] != engine.__name__.split(".")]
    assert found and not strays
    body = ast.parse(Path(engine.__file__).read_text(encoding="utf-8")).body[1:]
    assert all(node.module.startswith("_engine.") for node in body)
    assert not any(alias.asname for node in body for alias in node.names)


def test_kernels_live_only_in_kernel_folders():
    homes = {source[1] for source, target in IMPORTS if target[-1] == "kernel"}
    assert homes == {"_engine", "_kernels", "internal"}


@pytest.mark.parametrize("package", PACKAGES[1:4])
def test_importing_is_light(package, tmp_path):
    code = f"import sys, {package}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).split()
    above = PACKAGES[PACKAGES.index(package) + 1 :]
    assert not {*above, "torch", "PIL", "matplotlib", "ray", "scipy.special"} & set(loaded)


def test_every_exported_name_exists():
    assert all(hasattr(blitz_env, name) for name in blitz_env.__all__)
