"""From whatever names an agent to the agent."""

import copy
import importlib
import os
import re
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from blitz_common import InputError, InputTypeError, checked_seed, unknown, user_path
from blitz_env import Rules
from blitz_env.internal import resolve_rules

from .agent import Agent, FactoryAgent, UserAgent, check_protocol
from .baselines import GREEDY_PLANS, THRESHOLD_PLANS, Random, Scripted
from .champion import CHAMPIONS, NEWEST_CHAMPION, Champion
from .files import file_at, read_network
from .network import Network
from .sb3 import load_zip
from .search import Search
from .strategy import is_solution, read_solution

SB3_PREFIX = "sb3:"
_IMPORT_PATH = re.compile(r"([^\W\d][\w.]*):([^\W\d]\w*)")

_BUILT_IN: dict[str, Callable[[Rules, int], Agent]] = {
    "random": lambda rules, seed: Random(seed),
    "greedy": lambda rules, seed: Scripted("greedy-v0", GREEDY_PLANS, rules),
    "threshold": lambda rules, seed: Scripted("threshold-v0", THRESHOLD_PLANS, rules),
    "search": lambda rules, seed: Search(rules, seed=seed),
    "champion": partial(Champion, NEWEST_CHAMPION),
    **{name: partial(Champion, name) for name in CHAMPIONS},
}


def load(
    agent: Any,
    rules: Rules | None = None,
    seed: int | None = 0,
    *,
    deterministic: bool | None = None,
) -> Agent:
    """An agent for these rules.

    `agent` is an object with `act`, a built-in name, a policy or ONNX file or its run folder,
    `sb3:model.zip` or `my_module:factory`. Only the last two run code from outside.
    `deterministic` decides whether a trained policy plays its likeliest move or samples.
    """
    rules = None if rules is None else resolve_rules(rules)
    made = _make(agent, rules or Rules(), checked_seed(seed))
    if rules:
        made = made._for_rules(rules)
    if rules and isinstance(made, Network):
        made._check_table(rules.players)
    if deterministic is not None and hasattr(made, "deterministic"):
        made = copy.copy(made)
        made.deterministic = bool(deterministic)
    return made


def _make(agent: Any, rules: Rules, seed: int) -> Agent:
    if isinstance(agent, Agent):
        check_protocol(agent.name, agent)
        return agent
    if hasattr(agent, "act") and not isinstance(agent, type):
        return UserAgent(agent)
    if isinstance(agent, os.PathLike):
        return _read_file(user_path(agent), seed)
    if not isinstance(agent, str):
        ways = {"predict": "from_sb3", "forward": "from_torch"}
        hint = "".join(f" Pass it to {way}." for name, way in ways.items() if hasattr(agent, name))
        raise InputTypeError(
            f"An agent is a name, a path or an object with `act`, not {agent!r}.{hint}"
        )
    if make := _built_in(agent):
        _warn_of_hidden(agent, "the built-in agent", file_at(Path(agent)), f"write ./{agent}")
        return make(rules, seed)
    if agent.lower().startswith(SB3_PREFIX):
        made = load_zip(user_path(agent[len(SB3_PREFIX) :]), seed)
        made.name = agent
        return made
    path = user_path(agent)
    if _IMPORT_PATH.fullmatch(agent) and not path.exists():
        return FactoryAgent(agent, import_function(agent), rules, seed)
    if ".py:" in path.name and not path.exists():
        raise InputError(
            f"Name the module, not its file: {path.name.replace('.py:', ':')}, "
            "from its folder or with that on PYTHONPATH."
        )
    if agent and (path.exists() or path.suffix or len(path.parts) > 1):
        return _read_file(path, seed)
    raise InputError(
        f"{unknown('agent', agent, _BUILT_IN)} An agent can also be a policy or ONNX file, "
        "a run folder, sb3:model.zip or my_module:factory."
    )


def _warn_of_hidden(name: str, meaning: str, hidden: Path, remedy: str) -> None:
    if hidden.is_file():
        warnings.warn(f"{name} means {meaning}, not ./{hidden}. For that, {remedy}.", stacklevel=1)


def _read_file(path: Path, seed: int) -> Agent:
    return read_solution(path, seed) if is_solution(path) else read_network(path, seed)


def _built_in(agent: str) -> Callable[[Rules, int], Agent] | None:
    name = agent.strip().lower()
    return _BUILT_IN.get(name) or _BUILT_IN.get(name.removesuffix("-v0"))


def policy_file_of(agent: str) -> Path | None:
    """The policy file that a name means, if it means one."""
    file = file_at(user_path(agent))
    return file if not _built_in(agent) and file.is_file() else None


def import_function(spec: str) -> Callable[..., Any]:
    """The function that `my_module:name` names."""
    match = _IMPORT_PATH.fullmatch(spec)
    if not match:
        raise InputError(f"Expected my_module:function, not {spec!r}")
    module, name = match.groups()
    try:
        found = importlib.import_module(module)
    except ImportError as error:
        hint = " Leave out the '.py'." if module.endswith(".py") else ""
        absent = isinstance(error, ModuleNotFoundError) and f"{module}.".startswith(
            f"{error.name}."
        )
        kind = InputError if absent else ValueError  # a failure inside it keeps its traceback
        raise kind(f"Cannot import {spec}: {error}.{hint}") from error
    where, local = getattr(found, "__file__", None) or "built in", Path(f"{module}.py")
    if local.resolve() != Path(where).resolve():
        _warn_of_hidden(module, f"the module that is {where}", local, "rename the file")
    if not callable(function := getattr(found, name, None)):
        raise InputError(f"Cannot import {spec}: {module} has no function {name!r} ({where})")
    return function
